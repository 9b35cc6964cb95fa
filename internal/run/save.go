package run

import (
	"path/filepath"
	"strings"

	"rmqsniff/internal/files"
	"rmqsniff/internal/history/store"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// startSaving arranges for -w, and is the last step that can refuse a run. Call finish after the run, with the run's
// error, to close the file and say what is in it. cut says that the run ended early because another output failed.
func (s *Run) startSaving() (sinks record.Sinks, finish func(cut bool, runErr error) error, err error) {
	if s.CreatePackets == nil {
		return nil, func(bool, error) error { return nil }, nil
	}
	file, err := s.CreatePackets()
	if err != nil {
		return nil, nil, err
	}
	if s.Source.Streaming() {
		err = file.GrowInPlace()
	}
	if err != nil {
		file.Discard()
		return nil, nil, err
	}
	warnOfTextName(file.Name())
	if file.IsStdout() { // it then carries nothing else
		s.bar.discard = true
		s.ShowsTimes = false
	}
	saver := s.newSaver(file)
	finish = func(cut bool, runErr error) error { return s.finishSaving(saver, file, cut, runErr) }
	if s.Annotator != nil { // it comes first, so that the saver gets its last findings
		sinks = append(sinks, s.Annotator)
	}
	return append(sinks, saver), finish, nil
}

func (s *Run) finishSaving(saver store.Saver, file *files.File, cut bool, runErr error) error {
	defer file.Discard()
	saved, err := saver.Close()
	if err == nil && s.KeepsEarlier(file, runErr) {
		return nil
	}
	if err == nil {
		err = file.Commit()
	}
	switch {
	case err != nil:
		err = prose.Errorf("saving packets: %w", err)
	case cut:
		Say("saved only the first %n {packet|packets} to %s, as the output ended early; -q prints none", saved.Packets, file.Name())
	default:
		Say("saved %n {packet|packets} to %s", saved.Packets, file.Name())
	}
	warnOfSaved(saved)
	return err
}

// KeepsEarlier reports, and says, that the result of a failed run is not to replace an earlier file.
// Live traffic cannot be read again, so what came of it is always kept.
func (s *Run) KeepsEarlier(file *files.File, runErr error) bool {
	if !HasFailed(runErr) || !file.Replaces() || s.Source.Streaming() {
		return false
	}
	Say("%s is left as it was, because the run failed", file.Name())
	return true
}

// warnOfTextName warns if the name of -w promises something other than packets.
func warnOfTextName(path string) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".csv", ".tsv", ".json", ".jsonl", ".txt", ".html":
		Say("-w saves the packets with their message bodies, whatever the file is called; to save what is printed, use -T and > %s", path)
	}
}

func (s *Run) newSaver(file *files.File) store.Saver {
	format := store.FormatFor(file.Name())
	if s.Filter == nil && s.Annotator == nil {
		return store.SaveAll(file, format, &s.Pipeline)
	}
	live := s.Source.Streaming()
	excerpt := store.Excerpt{Filter: s.Filter, SpoolSize: s.SpoolSize, Live: live, Annotator: s.Annotator}
	if s.Filter == nil {
		return store.SaveAnnotated(file, excerpt, &s.Pipeline)
	}
	return store.SaveMatching(file, format, excerpt, &s.Pipeline)
}

func warnOfSaved(saved store.Saved) {
	if saved.Lost > 0 {
		Say("%n matching {record|records} could not be saved, as the spool no longer held the packets; raise --spool", saved.Lost)
	}
	if saved.WholeConnections > 0 {
		Say("gRPC and TLS frames depend on earlier ones, so the file also has the earlier calls of %n {connection|connections}",
			saved.WholeConnections)
	}
	if saved.ReplicationLinks > 0 {
		Say("the file has a replication link, which carries the messages of every topic of its broker")
	}
	if saved.Secrets {
		Say(store.SecretsWarning)
	}
}
