package capture

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"rmqsniff/internal/prose"
)

// expandFolders replaces each folder with the captures in it.
func expandFolders(inputs []Input, stats *Stats) ([]Input, error) {
	var expanded []Input
	for _, in := range inputs {
		info, err := in.stat()
		if err != nil {
			return nil, err
		}
		if info == nil || !info.IsDir() {
			expanded = append(expanded, in)
			continue
		}
		members, err := capturesIn(in, stats)
		if err != nil {
			return nil, err
		}
		expanded = append(expanded, members...)
	}
	return expanded, nil
}

// capturesIn lists the captures directly in a folder, knowing them by their content.
func capturesIn(folder Input, stats *Stats) ([]Input, error) {
	entries, err := os.ReadDir(folder.Name)
	if err != nil {
		return nil, folder.fault(err)
	}
	var members []Input
	var leftOut []error
	readable := 0
	for _, entry := range entries {
		member := Input{Name: filepath.Join(folder.Name, entry.Name()), Snaplen: folder.Snaplen}
		info, err := member.stat()
		if err != nil || !info.Mode().IsRegular() || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		opened, err := member.open(&metadata{})
		switch {
		case err == nil:
			opened.close()
			readable++
			members = append(members, member)
		case isUnfinished(err):
			members = append(members, member)
		case errors.Is(err, errNotCapture):
			leftOut = append(leftOut, err)
		default:
			return nil, err
		}
	}

	switch {
	case readable == 0:
		return nil, folder.fault(prose.Errorf("is a directory with no pcap or pcapng file in it"))
	case len(leftOut) == 1:
		stats.warn("left out %s", leftOut[0])
	case len(leftOut) > 1:
		stats.warn("left out %d files, such as %s", len(leftOut), leftOut[0])
	}
	return members, nil
}
