package outfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/userdata/userdata/internal/parallel"
)

// A batch first writes every new file beside its target, where running out of
// space harms nothing, and only then renames them into place.
type batch struct {
	root string
	// lock is the root, open and locked, or nil where it cannot be locked.
	lock       *os.File
	folders    folders
	changes    []change
	newFolders []string
}

func newBatch(root string) *batch {
	return &batch{root: filepath.Clean(root), folders: folders{filepath.Clean(root): {exists: true}}}
}

type change struct {
	File
	replaces, removes bool
	// staged holds the new bytes until the commit; backup links to the old ones.
	staged, backup string
}

// plan adds the files that differ from the disk.
func (b *batch) plan(files []File, states []State) {
	for i, f := range files {
		if states[i] != Same {
			b.changes = append(b.changes, change{File: f, replaces: states[i] == Different})
		}
	}
}

func (b *batch) stage(ctx context.Context) error {
	for _, c := range b.changes {
		if dir := filepath.Dir(c.Path); !b.folders[dir].exists {
			if err := b.makeFolder(dir); err != nil {
				return failure(c.Path, err)
			}
		}
	}
	// Without a sync, a power cut could leave a renamed file empty. One sync of the file
	// system is far quicker than many of files, but waits for other programs' data too.
	const fewFiles = 16
	together := len(b.changes) > fewFiles && syncVolume != nil && b.lock != nil
	err := parallel.Each(ctx, len(b.changes), func(i int) error {
		c := &b.changes[i]
		if c.removes {
			return failure(c.Path, c.reserveBackup(b.root, b.folders[b.root].pattern()))
		}
		return failure(c.Path, c.stage(b.folders[filepath.Dir(c.Path)].pattern(), !together))
	})
	if err == nil && together {
		err = failure(b.root, ifSupported(syncVolume(int(b.lock.Fd()))))
	}
	return cmp.Or(err, ctx.Err())
}

// ifSupported drops the error of a file system that cannot sync.
func ifSupported(err error) error {
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		return nil
	}
	return err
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

func (c *change) stage(pattern string, sync bool) error {
	f, err := createTemp(filepath.Dir(c.Path), pattern)
	if err != nil {
		return err
	}
	c.staged = f.Name()
	_, err = f.Write(c.Data)
	if err == nil && c.Owner != nil && copyOwner(f, c.Owner) != nil {
		err = errors.New("its user and group could not be kept")
	}
	if err == nil && c.Mode != 0 {
		err = f.Chmod(c.Mode)
	}
	if err == nil && sync {
		err = ifSupported(f.Sync())
	}
	if err := cmp.Or(err, f.Close()); err != nil {
		return err
	}
	// Where the file system has no links, a failed commit cannot be undone.
	if backup := c.staged + backupSuffix; c.replaces && os.Link(c.Path, backup) == nil {
		c.backup = backup
	}
	return nil
}

// createTemp is [os.CreateTemp] with the flag that [source.OpenRegular] explains.
func createTemp(dir, pattern string) (*os.File, error) {
	name := strings.Replace(pattern, "*", strconv.FormatUint(rand.Uint64(), 36), 1)
	return os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, 0o600)
}

// reserveBackup finds the name under which a removed file waits until all has gone well.
func (c *change) reserveBackup(dir, pattern string) error {
	f, err := createTemp(dir, pattern)
	if err != nil {
		return err
	}
	c.backup = f.Name()
	return f.Close()
}

func (b *batch) commit() error {
	for i := range b.changes {
		c := &b.changes[i]
		from, to := c.staged, c.Path
		if c.removes {
			from, to = c.Path, c.backup
		}
		if err := renameFile(from, to); err != nil {
			for _, done := range b.changes[:i] {
				done.undo()
			}
			if c.removes {
				return fmt.Errorf("cannot remove %s: %w", c.Path, cause(err))
			}
			return failure(c.Path, err)
		}
		c.staged = ""
	}
	return nil
}

func (c change) undo() {
	switch {
	case !c.replaces && !c.removes:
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
		if dir := filepath.Dir(c.Path); c.removes && !failed && dir != b.root {
			_ = os.Remove(dir) // It stays unless it is empty.
		}
	}
	if failed {
		for _, dir := range slices.Backward(b.newFolders) {
			_ = os.Remove(dir)
		}
	}
	if b.lock != nil {
		_ = b.lock.Close()
	}
}
