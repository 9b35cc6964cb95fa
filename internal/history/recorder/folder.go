package recorder

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rmqsniff/internal/files"
)

const (
	namePrefix = "rmqsniff-"
	nameSuffix = ".pcapng"
	// unfinishedSuffix follows the name of a file that is still growing, or whose recorder was killed.
	unfinishedSuffix = ".unfinished"
	// staleAfter is when a partial file is taken to be left over from a recorder that was killed.
	staleAfter = time.Hour
)

//prose:verbatim a later run knows its own files by these words
const (
	signatureStart = "Saved by rmqsniff record as "
	signatureEnd   = " because of:"
)

// folder keeps the recorder's files within a size.
type folder struct {
	path    string
	max     int64
	isInput func(path string) bool
	remove  func(path string) error
	// files are the recorder's own, oldest first, as they were when the newest was begun. size is their sum.
	files []fs.FileInfo
	size  int64
}

// openFolder makes the folder, and checks that it can be written.
func openFolder(config Config) (*folder, error) {
	path, err := filepath.Abs(config.Folder) // so that the program cannot take a file's name for a flag
	if err != nil {
		return nil, err
	}
	f := &folder{path: path, max: config.MaxFolder, isInput: config.IsInput, remove: os.Remove}
	trial, err := f.create(filepath.Join(path, namePrefix+"trial"))
	if err != nil {
		return nil, err
	}
	trial.Discard()
	return f, nil
}

// signature begins the comment of each file. It has the file's name, so that
// neither a stranger's file nor one that the user renamed or copied is ever removed.
func signature(path string) string {
	return signatureStart + strings.TrimSuffix(filepath.Base(path), unfinishedSuffix) + signatureEnd
}

// isSigned reports whether a file has that text near its start.
func isSigned(path, text string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	const signatureWithin = 512
	start, _ := io.ReadAll(io.LimitReader(file, signatureWithin)) // what cannot be read is not ours
	return bytes.Contains(start, []byte(text))
}

// survey lists the recorder's own files, also those of earlier runs, and removes its stale
// partial ones. It passes over the inputs, and over the file that is about to be replaced.
func (f *folder) survey(replaced string) error {
	entries, err := os.ReadDir(f.path)
	if err != nil {
		return err
	}
	f.files = nil
	f.size = 0
	for _, entry := range entries {
		path := filepath.Join(f.path, entry.Name())
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() || path == replaced || f.isInput(path) {
			continue
		}
		isPartial, _ := filepath.Match(files.PartialPattern, info.Name()) // the pattern is valid
		switch {
		case isPartial && time.Since(info.ModTime()) > staleAfter && isSigned(path, signatureStart):
			_ = os.Remove(path) // the next survey tries again
		case strings.HasPrefix(info.Name(), namePrefix) && isSigned(path, signature(path)):
			f.files = append(f.files, info)
			f.size += info.Size()
		}
	}
	slices.SortStableFunc(f.files, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	return nil
}

// unfinished returns the paths of the recorder's own files that never got their names.
func (f *folder) unfinished() (paths []string) {
	for _, info := range f.files {
		if strings.HasSuffix(info.Name(), unfinishedSuffix) {
			paths = append(paths, filepath.Join(f.path, info.Name()))
		}
	}
	return paths
}

// create begins a file. It makes the folder if that is missing, as somebody may remove it at any time.
func (f *folder) create(path string) (*files.File, error) {
	err := files.MkdirAll(f.path)
	if err != nil {
		return nil, err
	}
	err = f.survey(path)
	if err != nil {
		return nil, err
	}
	return files.Create(path)
}

// freePath returns a path that no file has, from the time of a trigger's evidence and its label.
func (f *folder) freePath(t trigger) string {
	stem := filepath.Join(f.path, namePrefix+t.last.Std().UTC().Format("20060102T150405Z")+"-"+t.label)
	path := stem + nameSuffix
	for n := 2; exists(path) || exists(path+unfinishedSuffix); n++ {
		path = fmt.Sprintf("%s-%d%s", stem, n, nameSuffix)
	}
	return path
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// makeRoom removes the oldest files until a new one of that size fits beside the rest.
func (f *folder) makeRoom(size int64) error {
	for len(f.files) > 0 && f.size+size > f.max {
		oldest := f.files[0]
		err := f.remove(filepath.Join(f.path, oldest.Name()))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		f.files = f.files[1:]
		f.size -= oldest.Size()
	}
	return nil
}
