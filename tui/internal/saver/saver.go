// Package saver asks where to save, starts the work, and tells how it went.
package saver

import (
	"os"
	"path/filepath"
	"strings"

	"rmqsniff/internal/files"
	"rmqsniff/internal/history/query"
	"rmqsniff/internal/history/store"
	cells "rmqsniff/internal/present/table"
	"rmqsniff/internal/prose"
	"rmqsniff/tui/internal/keys"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

var errHoldsCapture = prose.Errorf("that file holds a capture; give another name")

// Model is the state of the files that the user asked for.
type Model struct {
	session *query.Session

	// job is the save that is under way, or nil.
	job  *query.Job[query.Saved]
	path string
	// partial says that the job began before the whole capture file had been read, or with an unfinished table.
	partial bool

	// told is what has been said of the files, and err the failure of the latest.
	told []string
	err  error
}

// New returns a saver for a session.
func New(session *query.Session) *Model { return &Model{session: session} }

// Ask returns the prompt for the file's name.
func (m *Model) Ask(request Request) view.Action {
	if m.job != nil {
		return view.Say(text.Warn, "still saving %s", m.path)
	}
	if request.Body != nil {
		return m.askForBody(request, "body"+request.Body.Extension)
	}
	return m.prompt(request, prose.Sprintf("Save %s to:", request.subject()), request.Stem+request.formats()[0])
}

func (m *Model) prompt(request Request, label, name string) view.Ask {
	return view.Ask{
		Label:   label,
		Value:   name,
		Accept:  func(typed string) (view.Action, error) { return m.accept(request, typed) },
		Tab:     request.withNextFormat,
		TabHint: cells.Verbatim(strings.ReplaceAll(strings.Join(request.formats(), "/"), ".", "")),
	}
}

func (m *Model) accept(request Request, typed string) (view.Action, error) {
	path, exists, err := m.check(typed)
	if err != nil {
		return nil, err
	}
	save := func() view.Action {
		m.job = request.start(m.session, path)
		m.path = path
		lacksRows := request.Unfinished && formatOf(path) == csv
		m.partial = m.session.StillReadingFile() || lacksRows
		return nil
	}
	askAgain := func() view.Action { return m.prompt(request, prose.Sprintf("Save to:"), typed) }
	return confirmed(path, exists, save, askAgain), nil
}

// confirmed saves at once, or asks first if that would replace a file.
func confirmed(path string, exists bool, save, askAgain func() view.Action) view.Action {
	if !exists {
		return save()
	}
	return view.Confirm{
		Question: prose.Sprintf("%s exists. Overwrite it?", path),
		Answers: []view.Answer{
			{Key: keys.New("overwrite", "y", "Y"), Do: save},
			{Key: keys.New("another name", "n", "N"), Do: askAgain},
		},
	}
}

// check returns the path that a typed name stands for, or why nothing can be saved there.
func (m *Model) check(typed string) (path string, exists bool, err error) {
	path = strings.TrimSpace(typed)
	if path == "" {
		return "", false, prose.Errorf("give a file's name")
	}
	if path == files.Stdout {
		return "", false, prose.Errorf("the browser cannot save to standard output; give a file's name")
	}
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", false, err
		}
		path = filepath.Join(home, rest)
	}
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return "", false, prose.Errorf("there is no folder %s", filepath.Dir(path))
	}

	info, err := os.Stat(path)
	switch {
	case err != nil:
		return path, false, nil
	case m.session.Source.Reads(path):
		return "", false, prose.Errorf("that is the capture being read")
	case !info.Mode().IsRegular():
		return "", false, prose.Errorf("that is not a file")
	case formatOf(path) != packets && files.HoldsCapture(path):
		return "", false, errHoldsCapture
	}
	return path, true, nil
}

// Refresh returns a notice of how the save that is under way is doing, or nil if there is none.
func (m *Model) Refresh() view.Action {
	if m.job == nil {
		return nil
	}
	result := m.job.Result()
	if !result.Done() {
		return view.Progress(result.Percent, "saving %s", m.path)
	}
	m.job = nil
	m.err = nil
	saved := result.Value
	if saved.Err != nil {
		m.err = prose.Errorf("not saved: %w", saved.Err)
		return view.Notice{Line: text.Failure(m.err)}
	}

	words := prose.Sprintf("saved %s to %s", saved.What, m.path)
	if m.partial {
		words = prose.Sprintf("%s, of what had been read by then", words)
	}
	if saved.WholeConnections {
		words = prose.Sprintf("%s, with gRPC and TLS connections from their start", words)
	}
	if saved.Lost > 0 {
		words = prose.Sprintf("%s; %d {record|records} had left the history", words, saved.Lost)
	}
	m.told = append(m.told, words)
	switch {
	case saved.Secrets:
		m.told = append(m.told, store.SecretsWarning.String())
		return view.Say(text.Warn, "holds credentials! %s", words)
	case m.partial || saved.Lost > 0:
		return view.Say(text.Warn, "%s", words)
	}
	return view.Say(text.Bold, "%s", words)
}

// Told returns what has been said of the saved files, and the failure of the latest.
func (m *Model) Told() ([]string, error) { return m.told, m.err }
