// Package outfile replaces a set of files so that a failure leaves all of them
// as they were, and no reader ever sees half a file.
package outfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/userdata/userdata/internal/parallel"
)

// File is the wanted state of one path.
type File struct {
	Path string
	Data []byte
	// Mode is for a file that has to be written. Zero means 0600, since
	// user-data holds secrets.
	Mode fs.FileMode
}

// State compares a path on disk with what it should hold.
type State int

// The states.
const (
	Same State = iota
	Missing
	Different
)

// Compare returns the state of each file, and writes nothing.
func Compare(ctx context.Context, files []File) ([]State, error) {
	states := make([]State, len(files))
	err := parallel.Each(ctx, len(files), func(i int) (err error) {
		states[i], err = compare(files[i])
		return err
	})
	return states, err
}

func compare(f File) (State, error) {
	info, err := os.Stat(f.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Missing, nil
	case err != nil:
		return 0, failure(f.Path, err)
	case info.IsDir():
		return 0, failure(f.Path, errors.New("it is a folder"))
	case !info.Mode().IsRegular():
		return 0, failure(f.Path, errors.New("it is not a regular file"))
	case info.Size() != int64(len(f.Data)):
		return Different, nil
	}
	old, err := os.ReadFile(f.Path)
	if err != nil {
		return 0, failure(f.Path, err)
	}
	if !bytes.Equal(old, f.Data) {
		return Different, nil
	}
	return Same, nil
}

// Write brings the files into their wanted state, and returns the state that
// each was in. A file that already has its bytes is not touched.
func Write(ctx context.Context, files []File) ([]State, error) {
	states, err := Compare(ctx, files)
	if err != nil {
		return nil, err
	}
	var b batch
	for i, f := range files {
		if states[i] != Same {
			b.changes = append(b.changes, change{File: f, replaces: states[i] == Different})
		}
	}
	if err = b.stage(ctx); err == nil {
		err = b.commit()
	}
	b.cleanUp(err != nil)
	return states, err
}

// A batch first writes every new file beside its target, where running out of
// space harms nothing, and only then renames them into place.
type batch struct {
	changes    []change
	newFolders []string
}

type change struct {
	File
	replaces bool
	// staged holds the new bytes until the commit; backup links to the old ones.
	staged, backup string
}

func (b *batch) stage(ctx context.Context) error {
	made := map[string]bool{}
	for _, c := range b.changes {
		if dir := filepath.Dir(c.Path); !made[dir] {
			made[dir] = true
			if err := b.makeFolder(dir); err != nil {
				return failure(c.Path, err)
			}
		}
	}
	return parallel.Each(ctx, len(b.changes), func(i int) error { return b.changes[i].stage() })
}

func (b *batch) makeFolder(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
		return err
	}
	if err := b.makeFolder(filepath.Dir(dir)); err != nil {
		return err
	}
	switch err := os.Mkdir(dir, 0o755); {
	case err == nil:
		b.newFolders = append(b.newFolders, dir)
	case !errors.Is(err, fs.ErrExist): // Another build may have been quicker.
		return err
	}
	return nil
}

func (c *change) stage() error {
	f, err := os.CreateTemp(filepath.Dir(c.Path), ".userdata-*.tmp")
	if err != nil {
		return failure(c.Path, err)
	}
	c.staged = f.Name()
	_, err = f.Write(c.Data)
	if err == nil && c.Mode != 0 {
		err = f.Chmod(c.Mode)
	}
	if closeErr := f.Close(); err == nil {
		err = closeErr
	}
	if err != nil {
		return failure(c.Path, err)
	}
	// Where the file system has no links, a failed commit cannot be undone.
	if backup := c.staged + ".old"; c.replaces && os.Link(c.Path, backup) == nil {
		c.backup = backup
	}
	return nil
}

func (b *batch) commit() error {
	for i := range b.changes {
		c := &b.changes[i]
		if err := os.Rename(c.staged, c.Path); err != nil {
			for _, done := range b.changes[:i] {
				done.undo()
			}
			return failure(c.Path, err)
		}
		c.staged = ""
	}
	return nil
}

func (c change) undo() {
	switch {
	case !c.replaces:
		_ = os.Remove(c.Path)
	case c.backup != "":
		_ = os.Rename(c.backup, c.Path)
	}
}

func (b *batch) cleanUp(failed bool) {
	for _, c := range b.changes {
		for _, path := range []string{c.staged, c.backup} {
			if path != "" {
				_ = os.Remove(path)
			}
		}
	}
	if failed {
		for _, dir := range slices.Backward(b.newFolders) {
			_ = os.Remove(dir)
		}
	}
}

// failure names the user's path, not the temporary one.
func failure(path string, err error) error {
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
