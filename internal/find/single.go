package find

import (
	"context"
	"path"
	"path/filepath"

	"github.com/userdata/userdata/diag"
	"github.com/userdata/userdata/internal/find/filetype"
	"github.com/userdata/userdata/internal/find/found"
	"github.com/userdata/userdata/internal/parallel"
	"github.com/userdata/userdata/internal/source"
)

// In returns the user-data in one file, or in its module, without judging it or looking for
// what uses the file. The name is absolute, and unsaved holds the file's text. If the file
// shows no sign of user-data, it is read as a whole as otherwise, unless that is empty.
// A module also names the other files that its user-data comes from.
func In(ctx context.Context, name string, unsaved map[string]string, otherwise filetype.Type) (items []found.Item, used []string) {
	var c collector
	language, repo := filetype.LanguageOf(name), RepositoryOf(filepath.Dir(name))
	s := search{Options: Options{Detect: true, Editor: true, Unsaved: source.UnderAllNames(unsaved)}, checker: &c}
	j := &job{candidate: candidate{path: name, inside: path.Join(repo.inside(filepath.Dir(name)), filepath.Base(name)), repo: repo, named: true}}
	text := source.File(name, unsaved[name])
	if language == filetype.HCL {
		j.module = []string{name}
		s.checkModule(ctx, j)
	} else {
		s.checkFound(ctx, j, text)
	}
	if c.items == nil && otherwise != "" {
		return []found.Item{s.wholeFile(ctx, j, text, otherwise)}, nil
	}
	return c.items, j.used
}

// Recognise is [filetype.Recognise] for an absolute path.
func Recognise(name, data string) filetype.Guess {
	folder := filepath.Dir(name)
	return filetype.Recognise(path.Join(RepositoryOf(folder).inside(folder), filepath.Base(name)), data)
}

// A collector keeps what a [Checker] would judge.
type collector struct{ items []found.Item }

func (c *collector) Items(_ context.Context, _ Repository, items []found.Item, _ *parallel.Lane) diag.List {
	c.items = append(c.items, items...)
	return nil
}

func (*collector) Manifest(context.Context, Repository, string, bool) (diag.List, []string, error) {
	return nil, nil, nil
}

func (*collector) TargetsWindows(context.Context, Repository, string) bool { return true }

func (*collector) Excludes(context.Context, Repository, string, bool) bool { return false }
