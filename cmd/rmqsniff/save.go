package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"rmqsniff/internal/files"
	"rmqsniff/internal/history/store"
	"rmqsniff/internal/record"
)

// startSaving arranges for -w, and is the last step that can refuse a run. Call finish after the run, with the run's
// error, to close the file and say what is in it. cut says that the run ended early because another output failed.
func (s *session) startSaving() (sinks record.Sinks, finish func(cut bool, runErr error) error, err error) {
	if s.flags.write == "" {
		return nil, func(bool, error) error { return nil }, nil
	}
	file, err := s.flags.createPackets(s.source)
	if err != nil {
		return nil, nil, err
	}
	if s.source.Streaming() {
		err = file.GrowInPlace()
	}
	if err != nil {
		file.Discard()
		return nil, nil, err
	}
	warnOfTextName(s.flags.write)
	if s.flags.write == files.Stdout { // it then carries nothing else
		s.bar.discard = true
		s.showsTimes = false
	}
	saver := s.newSaver(file)
	finish = func(cut bool, runErr error) error { return s.finishSaving(saver, file, cut, runErr) }
	return record.Sinks{saver}, finish, nil
}

func (s *session) finishSaving(saver store.Saver, file *files.File, cut bool, runErr error) error {
	defer file.Discard()
	saved, err := saver.Close()
	if err == nil && s.keepsEarlier(file, runErr) {
		return nil
	}
	if err == nil {
		err = file.Commit()
	}
	count := record.Count(saved.Packets, "packet")
	switch {
	case err != nil:
		err = fmt.Errorf("saving packets: %w", err)
	case cut:
		say("saved only the first %s to %s, as the output ended early; -q prints none", count, file.Name())
	default:
		say("saved %s to %s", count, file.Name())
	}
	warnOfSaved(saved)
	return err
}

// keepsEarlier reports, and says, that the result of a failed run is not to replace an earlier file.
// Live traffic cannot be read again, so what came of it is always kept.
func (s *session) keepsEarlier(file *files.File, runErr error) bool {
	hasFailed := exitStatus(runErr) != 0
	if !hasFailed || !file.Replaces() || s.source.Streaming() {
		return false
	}
	say("%s is left as it was, because the run failed", file.Name())
	return true
}

// warnOfTextName warns if the name of -w promises something other than packets.
func warnOfTextName(path string) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".csv", ".tsv", ".json", ".jsonl", ".txt", ".html":
		say("-w saves the packets with their message bodies, whatever the file is called; to save what is printed, use -T and > %s", path)
	}
}

func (s *session) newSaver(file *files.File) store.Saver {
	format := store.FormatFor(file.Name())
	if s.filter == nil {
		return store.SaveAll(file, format, &s.options)
	}
	live := s.source.Streaming()
	excerpt := store.Excerpt{Filter: s.filter, SpoolSize: s.flags.spoolSize(live), Live: live}
	return store.SaveMatching(file, format, excerpt, &s.options)
}

func warnOfSaved(saved store.Saved) {
	if saved.Lost > 0 {
		say("%s could not be saved, as the spool no longer held the packets; raise --spool", record.Count(saved.Lost, "matching record"))
	}
	if saved.WholeConnections > 0 {
		say("gRPC and TLS frames depend on earlier ones, so the file also has the earlier calls of %s",
			record.Count(saved.WholeConnections, "connection"))
	}
	if saved.ReplicationLinks > 0 {
		say("the file has a replication link, which carries the messages of every topic of its broker")
	}
	if saved.Secrets {
		say(store.SecretsWarning)
	}
}
