// Package files is the one way in which a file is written: under a private temporary name, and
// renamed when it is whole. So a run that fails leaves an earlier file of that name as it was.
//
//	out, err := files.Create(path)
//	if err != nil {
//		return err
//	}
//	defer out.Discard()
//	write(out)
//	return out.Commit()
//
// As root or under sudo, nothing is written into another user's file or pipe, or through that user's link.
package files

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"rmqsniff/internal/prose"
)

// Stdout is the path that stands for standard output.
const Stdout = "-"

// PartialPattern matches the name of a file that is not whole yet. A process that is killed leaves it behind.
const PartialPattern = ".rmqsniff-*.partial"

// The modes of what holds traffic, and of what does not.
const (
	privateFile   = 0o600
	privateFolder = 0o700
	publicFile    = 0o644
	publicFolder  = 0o755
)

// File is an output that ends with Commit or Discard. It remembers its first failure, so
// a file that lacks a part never takes the place of another.
type File struct {
	name string // as the user gave it
	file *os.File
	// partial is where the file is until it moves to target. It is empty from then on, and for a device or a pipe.
	partial, target string
	isPublic        bool
	isRegular       bool
	replaces        bool
	isClosed        bool
	err             error
}

// Create begins a file that only its owner can read. Under sudo that is the person who ran
// sudo, unless it replaces a file of root's. Stdout, a device and a pipe are written directly.
func Create(path string) (*File, error) {
	if path == Stdout {
		return &File{name: os.Stdout.Name(), file: os.Stdout}, nil
	}
	f := &File{name: path}
	err := f.open()
	if err != nil {
		return nil, fault(cannotCreate, path, err)
	}
	return f, nil
}

// CreatePublic is Create for a file that holds nothing from a capture. Everybody can read it, and under sudo it is root's.
// Its folder is made if it is missing.
func CreatePublic(path string) (*File, error) {
	err := makeFolder(filepath.Dir(path), publicFolder)
	if err != nil {
		return nil, err
	}
	f := &File{name: path, isPublic: true}
	err = f.open()
	if err != nil {
		return nil, fault(cannotCreate, path, err)
	}
	return f, nil
}

func (f *File) open() (err error) {
	f.target, err = resolve(f.name)
	if err != nil {
		return err
	}
	old, err := os.Stat(f.target)
	switch {
	case errors.Is(err, fs.ErrNotExist) && namesFile(f.name):
		return f.openPartial(nil)
	case err != nil:
		return err
	case !old.Mode().IsRegular() || isDescriptor(f.target):
		return f.openDirectly(old)
	}
	// A rename would also replace a file that the user has protected against writing.
	trial, err := openResolved(f.target, os.O_WRONLY)
	if err != nil {
		return err
	}
	trial.Close()
	f.replaces = true
	return f.openPartial(old)
}

// namesFile reports whether a path ends in a name, and not in a separator.
func namesFile(path string) bool {
	_, name := filepath.Split(path)
	return name != ""
}

// openPartial begins the file beside its target. old is the file that it will replace, or nil.
func (f *File) openPartial(old fs.FileInfo) (err error) {
	f.isRegular = true
	f.partial = filepath.Join(filepath.Dir(f.target), strings.Replace(PartialPattern, "*", rand.Text(), 1))
	f.file, err = openResolved(f.partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return err
	}
	switch {
	case f.isPublic:
		_ = f.file.Chmod(publicFile) // some file systems have no modes
	case old == nil || !isRoots(old):
		handOver(f.file)
	}
	return nil
}

func (f *File) openDirectly(found fs.FileInfo) error {
	if isDescriptor(f.target) { // the user's own shell has opened it
		var err error
		f.file, err = openResolved(f.target, os.O_WRONLY|os.O_APPEND)
		return err
	}
	isPipe := found.Mode()&fs.ModeNamedPipe != 0
	if isPipe && isStrangers(found) {
		return prose.Errorf("it is a pipe that another user owns; choose another name")
	}
	file, err := openResolved(f.target, os.O_WRONLY)
	if err != nil {
		return err
	}
	opened, err := file.Stat()
	isPipeOrFile := err == nil && opened.Mode()&fs.ModeDevice == 0
	if isPipeOrFile && isStrangers(opened) {
		err = prose.Errorf("another user has just replaced it; choose another name")
	}
	if err != nil {
		file.Close()
		return err
	}
	f.file = file
	return nil
}

// The failures, each with a path and its cause.
const (
	cannotCreate     prose.Format = "create %s: %w"
	cannotWrite      prose.Format = "write %s: %w"
	cannotMakeFolder prose.Format = "mkdir %s: %w"
)

// fault names the user's path in an error, in place of a temporary one.
func fault(failure prose.Format, path string, err error) error {
	if err == nil {
		return nil
	}
	inner, hasPath := errors.AsType[*fs.PathError](err)
	if hasPath {
		err = inner.Err
	}
	return prose.Errorf(failure, path, err)
}

// IsStdout reports whether the file is standard output.
func (f *File) IsStdout() bool { return f.file == os.Stdout }

// Name returns the path that was given to Create. For Stdout it is the system's name for that.
func (f *File) Name() string { return f.name }

// Replaces reports whether an earlier file is still there, which Commit would replace.
func (f *File) Replaces() bool { return f.replaces }

// Write implements io.Writer.
func (f *File) Write(data []byte) (int, error) {
	n, err := f.file.Write(data)
	err = fault(cannotWrite, f.name, err)
	f.err = cmp.Or(f.err, err)
	return n, err
}

// GrowInPlace gives the file its name at once. It is for live traffic, which cannot be read again:
// what has been written then stays, whatever happens. Call it when nothing can refuse the run any more.
func (f *File) GrowInPlace() error {
	if f.partial == "" {
		return nil
	}
	err := renameOpen(f)
	if err != nil {
		return fault(cannotCreate, f.name, err)
	}
	f.partial = ""
	f.replaces = false
	return nil
}

// Commit closes the file and gives it its name. If any write has failed, it discards the file and returns that error.
func (f *File) Commit() error { return Commit(f) }

// Commit is File.Commit for files that belong together. None gets its name until all are whole, and then they do in this order.
func Commit(all ...*File) error {
	var err error
	for _, f := range all {
		err = cmp.Or(err, f.close())
	}
	for _, f := range all {
		if err == nil {
			err = f.rename()
		}
		f.Discard()
	}
	return err
}

func (f *File) close() error {
	if f.isClosed {
		return f.err
	}
	f.isClosed = true
	if f.isRegular {
		f.err = cmp.Or(f.err, fault(cannotWrite, f.name, f.file.Sync()))
	}
	f.err = cmp.Or(f.err, fault(cannotWrite, f.name, f.file.Close()))
	return f.err
}

// rename leaves a whole file under its temporary name if it cannot have its own.
func (f *File) rename() error {
	partial := f.partial
	if partial == "" {
		return nil
	}
	f.partial = ""
	err := os.Rename(partial, f.target)
	if errors.Is(err, fs.ErrNotExist) {
		return prose.Errorf("%s was removed while it was being written: %w", f.name, fs.ErrNotExist)
	}
	if err != nil {
		return prose.Errorf("cannot replace %s, so the new file is %s: %w", f.name, partial, errors.Unwrap(err))
	}
	f.replaces = false
	return nil
}

// Discard gives the file up, and leaves an earlier one as it was. After Commit it does nothing, so it can be deferred.
func (f *File) Discard() {
	if !f.isClosed && f.file != os.Stdout {
		f.file.Close()
	}
	f.isClosed = true
	if f.partial != "" {
		_ = os.Remove(f.partial) // nothing else could be done about it
		f.partial = ""
		f.err = cmp.Or(f.err, fault(cannotWrite, f.name, fs.ErrClosed))
	}
}
