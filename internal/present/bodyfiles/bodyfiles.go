// Package bodyfiles writes messages into a folder: a file for each body, and an index with all else about them.
package bodyfiles

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"rmqsniff/internal/files"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt"
)

// IndexName is the file that has a line of JSON for each message.
const IndexName = "index.jsonl"

// Folder is where messages are being saved. It remembers its first failure, and saves nothing after that.
type Folder struct {
	Path string

	indexFile *files.File
	index     *bufio.Writer
	saved     Saved
	err       error
}

// Saved counts the messages that got a file, and those that got none because their body is cut or damaged.
type Saved struct{ Files, Incomplete int }

// Create makes the folder if it is missing. It refuses one in which messages were saved before, as the two runs' files would mix.
func Create(path string) (*Folder, error) {
	indexPath := filepath.Join(path, IndexName)
	err := refuseExisting(indexPath)
	if err != nil {
		return nil, err
	}
	err = files.MkdirAll(path)
	if err != nil {
		return nil, err
	}
	indexFile, err := files.Create(indexPath)
	if err != nil {
		return nil, err
	}
	return &Folder{Path: path, indexFile: indexFile, index: bufio.NewWriter(indexFile)}, nil
}

func refuseExisting(path string) error {
	_, err := os.Lstat(path)
	if err == nil {
		return prose.Errorf("%s exists already; save the messages to another folder", path)
	}
	return nil
}

// fileName returns the file name for the subject's Message. Nothing from the wire is in it.
func fileName(message *field.Subject) string {
	return fmt.Sprintf("%06d-%d%s", message.Number, message.Index+1, message.Decoded(message.Message).Extension())
}

// Add saves the subject's Message. A body that is not whole gets no file, so that it is never sent again by mistake.
func (f *Folder) Add(message *field.Subject) {
	if f.err != nil {
		return
	}
	line := message.AppendMessageWithoutBody(append(f.index.AvailableBuffer(), '{'))
	body, fault := message.Message.Body()
	if fault != nil {
		f.saved.Incomplete++
	} else {
		name := fileName(message)
		f.err = write(filepath.Join(f.Path, name), body)
		if f.err != nil {
			return
		}
		f.saved.Files++
		line = textfmt.AppendJSON(textfmt.AppendKey(line, "file"), name)
	}
	_, f.err = f.index.Write(append(line, "}\n"...))
}

func write(path string, body []byte) error {
	err := refuseExisting(path)
	if err != nil {
		return err
	}
	file, err := files.Create(path)
	if err != nil {
		return err
	}
	_, _ = file.Write(body) // Commit returns a failure
	return file.Commit()
}

// Err returns the failure that has stopped the saving, or nil.
func (f *Folder) Err() error { return f.err }

// Close finishes the index, which lists all that was saved even after a failure. Without any message it leaves none.
func (f *Folder) Close() (Saved, error) {
	defer f.indexFile.Discard()
	if f.saved == (Saved{}) {
		return f.saved, f.err
	}
	flushErr := f.index.Flush()
	return f.saved, cmp.Or(f.err, flushErr, f.indexFile.Commit())
}
