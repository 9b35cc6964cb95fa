package main

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"rmqsniff/internal/files"
	"rmqsniff/internal/prose"
)

func newMan() *cobra.Command {
	return &cobra.Command{
		Use:    "man DIR",
		Short:  prose.Sprintf("Write a man page for each command into a folder"),
		Hidden: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return usageError("man takes the folder to write into; for help, use rmqsniff --help")
			}
			if !cmd.Flags().Changed("lang") { // a package's pages must not depend on who built it
				prose.Use(prose.English, prose.Notes())
			}
			root := newRoot()
			root.DisableAutoGenTag = true
			return writeManPages(root, args[0])
		},
	}
}

// writeManPages writes the page of a command, and those of the commands under it.
func writeManPages(cmd *cobra.Command, folder string) error {
	for _, sub := range cmd.Commands() {
		if !sub.IsAvailableCommand() {
			continue
		}
		err := writeManPages(sub, folder)
		if err != nil {
			return err
		}
	}
	name := strings.ReplaceAll(cmd.CommandPath(), " ", "-") + ".1"
	out, err := files.CreatePublic(filepath.Join(folder, name))
	if err != nil {
		return err
	}
	defer out.Discard()
	err = doc.GenMan(cmd, &doc.GenManHeader{Source: "rmqsniff " + cmd.Root().Version, Manual: prose.Sprintf("User Commands")}, out)
	if err != nil {
		return err
	}
	return out.Commit()
}
