package recorder

import (
	"slices"
	"sync/atomic"

	"rmqsniff/capture"
)

// maxListed is how many SavedFiles are listed. The oldest give way.
const maxListed = 200

// SavedFile says that a file has the packets of a trigger. A file may be listed for several.
type SavedFile struct {
	// Path is the one that the file has once it is whole.
	Path string
	// Rule is the id of the finding's rule, or "filter".
	Rule string
	// Time is that of the trigger's evidence.
	Time capture.Time
}

// catalogue lists the files of this run. Only the writer's goroutine changes it.
type catalogue struct{ latest atomic.Pointer[[]SavedFile] }

// Files lists the latest files that this Recorder has saved or is saving, oldest first. Any goroutine may call it.
func (r *Recorder) Files() []SavedFile { return r.catalogue.files() }

func (c *catalogue) files() []SavedFile {
	files := c.latest.Load()
	if files == nil {
		return nil
	}
	return *files
}

func (c *catalogue) add(path string, triggers []trigger) {
	for _, t := range triggers {
		files := c.files()
		isListed := slices.ContainsFunc(files, func(f SavedFile) bool { return f.Path == path && f.Rule == t.label })
		if !isListed {
			kept := files[max(0, len(files)-maxListed+1):]
			c.latest.Store(new(slices.Concat(kept, []SavedFile{{Path: path, Rule: t.label, Time: t.last}})))
		}
	}
}

// dropRemoved forgets the files that have made room for later ones, or could not be finished.
func (c *catalogue) dropRemoved() {
	kept := slices.DeleteFunc(slices.Clone(c.files()), func(f SavedFile) bool { return !exists(f.Path) })
	c.latest.Store(&kept)
}
