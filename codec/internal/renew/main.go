// Renew adds to the tables in codec/tables what is new in a release of RocketMQ. It reads the release's source jars.
//
//	go generate ./codec
//	ROCKETMQ_RELEASE=5.4.0 ROCKETMQ_JARS=~/Downloads go generate ./codec
//
// It changes no row that is there, because the source does not say who sends a request or what its bodies are.
// It prints each row that it adds, and each that a person must finish or look at.
//
//prose:verbatim only developers run it
package main

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"os"
)

func main() {
	release := flag.String("release", os.Getenv("ROCKETMQ_RELEASE"), "RocketMQ's release, from 5.0.0 on (default: $ROCKETMQ_RELEASE, or the latest)")
	jars := flag.String("jars", cmp.Or(os.Getenv("ROCKETMQ_JARS"), mavenCentral), "a Maven repository's URL, or a folder with the source jars; also $ROCKETMQ_JARS")
	tables := flag.String("tables", "tables", "the folder of the tables")
	flag.Parse()

	err := run(repository(*jars), *release, *tables, os.Stdout)
	if err != nil {
		fmt.Fprintln(os.Stderr, "renew:", err)
		os.Exit(1)
	}
}

func run(jars repository, release, folder string, out io.Writer) error {
	tables, err := readTables(folder)
	if err != nil {
		return err
	}
	if release == "" {
		release, err = jars.latestRelease()
		if err != nil {
			return err
		}
	}
	classes, err := jars.classes(release)
	if err != nil {
		return err
	}

	r := renewal{tables: tables, classes: classes, release: release, out: out}
	err = r.renew()
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "RocketMQ %s: rows added: %d; left for a person: %d\n", release, r.added, r.left)
	return tables.write()
}
