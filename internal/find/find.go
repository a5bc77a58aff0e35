// Package find goes through files and folders, and hands the user-data in them to a
// [Checker]. It chooses the form of each file; the packages under it read one form each.
package find

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/userdata/userdata/diag"
	"github.com/userdata/userdata/internal/find/filetype"
	"github.com/userdata/userdata/internal/find/found"
	"github.com/userdata/userdata/internal/parallel"
	"github.com/userdata/userdata/internal/source"
	"github.com/userdata/userdata/internal/yamldoc"
)

// ChecksFile is the name of the file that holds a repository's settings.
const ChecksFile = ".userdata-checks.yaml"

const stdinPath = "-"

// Options say how files are taken.
type Options struct {
	// Type, if set, is what every file is as a whole, with nothing left to render.
	Type filetype.Type
	// ForPlatform says that the files go to a machine as they are, scripts too.
	ForPlatform bool
	// Templates says that placeholders are meant as such, and Plans that the files are Terraform's plans.
	Templates, Plans bool
	// Detect takes named files as if they had been found in a folder.
	Detect bool
	// Editor adjusts Detect for named files that someone is writing: they may be links or
	// Markdown, their names count for more, and no other module or manifest is looked for.
	Editor bool
	// Vars are for Terraform's templates that no module renders. It is a map, or nil if none are given.
	Vars *yamldoc.Node
	// Stdin, if set, reads the path "-".
	Stdin func(context.Context) (string, error)
	// Unsaved is as in [source.Files].
	Unsaved map[string]string
}

// Checker judges what is found. It is called from several goroutines at once.
type Checker interface {
	// Items judges what one file or module holds. lane may be nil.
	Items(ctx context.Context, repo Repository, items []found.Item, lane *parallel.Lane) diag.List
	// Manifest judges a manifest, and names the files that it read.
	Manifest(ctx context.Context, repo Repository, path string, named bool) (list diag.List, used []string, err error)
	// TargetsWindows reports whether a file is checked for a Windows guest.
	TargetsWindows(ctx context.Context, repo Repository, path string) bool
	// Excludes reports whether the user wants a file or folder left alone.
	Excludes(ctx context.Context, repo Repository, path string, isFolder bool) bool
}

// Entry is user-data that was checked, or a place that was skipped.
type Entry struct {
	File string
	// Line is 0 for a file as a whole.
	Line int
	// Form is empty for a file that holds no user-data.
	Form    found.Form
	Checked bool
	Reason  string
}

// Result is the outcome of [Search].
type Result struct {
	Entries     []Entry
	Diagnostics diag.List
	Unreadable  []error
	// Used names the files that were checked through a module or manifest. They may repeat.
	Used []string
}

// A job is one file, or the files of one module, with its outcome. It keeps no file's text.
type job struct {
	candidate
	module []string
	// lane is the one in which the job is running, if it has one.
	lane *parallel.Lane

	entries     []Entry
	diagnostics diag.List
	// used names the files that were checked through this one.
	used []string
	// launches names the files that this one passes to a machine as user-data.
	launches []string
	// preparing holds the commands with which this file may change others.
	preparing            []string
	isScript, isManifest bool
	// isWhole is set if the file as a whole was taken for user-data, without being named as that.
	isWhole bool
	// isOuter is set for a module or manifest that is read only for the sake of other files.
	isOuter bool
	// standsAlone is set if no module or manifest may change the outcome.
	standsAlone bool
}

type search struct {
	Options
	// checker is nil for a search that only lists.
	checker Checker
	// prepared is empty until all files have been read once.
	prepared preparation
}

// Search checks the user-data in files and folders. The path "-" is opts.Stdin.
func Search(ctx context.Context, paths []string, opts Options, checker Checker) (Result, error) {
	s := search{Options: opts, checker: checker}
	w := s.walker()
	wholly := map[Repository]bool{}
	for _, path := range paths {
		if path == stdinPath && opts.Stdin == nil {
			path = "./" + path
		}
		if repo, isFolder := w.addNamed(ctx, path); isFolder && repo.inside(path) == "." {
			wholly[repo] = true
		}
	}
	jobs := s.plan(w.candidates)
	if err := s.runAll(ctx, jobs, s.run); err != nil {
		return Result{}, err
	}
	if err := s.checkPrepared(ctx, jobs); err != nil {
		return Result{}, err
	}
	if err := s.runAll(ctx, launched(jobs), s.checkLaunched); err != nil {
		return Result{}, err
	}
	outer := s.planOuter(ctx, jobs, wholly)
	if err := s.runAll(ctx, outer, s.runOuter); err != nil {
		return Result{}, err
	}
	return settle(jobs, outer), nil
}

// plan gives each file a job, but the files of a module one together.
func (s search) plan(candidates []candidate) []*job {
	jobs := make([]*job, 0, len(candidates))
	modules := map[string]*job{}
	for _, c := range candidates {
		if s.Type != "" || s.Plans || c.skipped != "" || c.err != nil || filetype.LanguageOf(c.path) != filetype.HCL {
			jobs = append(jobs, &job{candidate: c})
			continue
		}
		folder := filepath.Dir(c.key())
		if modules[folder] == nil {
			modules[folder] = &job{candidate: c}
			jobs = append(jobs, modules[folder])
		}
		j := modules[folder]
		j.module, j.named = append(j.module, c.path), j.named || c.named
	}
	return jobs
}

func (s search) runAll(ctx context.Context, jobs []*job, run func(context.Context, *job)) error {
	return parallel.Abreast(ctx, len(jobs), func(i int, lane *parallel.Lane) error {
		if j := jobs[i]; j.skipped != "" {
			j.skip(j.skipped)
		} else if j.err == nil {
			j.lane = lane
			run(ctx, j)
			j.lane = nil
		}
		return nil
	})
}

func (j *job) skip(reason string) { j.entries = append(j.entries, Entry{File: j.path, Reason: reason}) }

func (j *job) checked() bool {
	return slices.ContainsFunc(j.entries, func(e Entry) bool { return e.Checked })
}

// judge checks items and lists them.
func (s search) judge(ctx context.Context, j *job, items ...found.Item) {
	if len(items) == 0 {
		return
	}
	for i := range items {
		if items[i].Form != found.Plain && items[i].Skipped == "" && !s.insists(j) {
			skipForeign(&items[i])
		}
		if item := &items[i]; (!s.insists(j) || item.Form != found.Plain && item.At.HasLine()) && isForWindows(*item) &&
			!s.checker.TargetsWindows(ctx, j.repo, item.At.Position().File) {
			item.Readings, item.Findings, item.Skipped = nil, nil, forWindows
		}
		if !s.insists(j) && !s.ForPlatform {
			excuseBlanks(&items[i], j)
		}
	}
	// A module may lead to a file that the user excludes.
	isExcluded := func(file string) bool {
		return j.module != nil && !j.overrulesExclude && s.checker.Excludes(ctx, j.repo, file, false)
	}
	j.diagnostics = append(j.diagnostics, slices.DeleteFunc(s.checker.Items(ctx, j.repo, items, j.lane), func(d diag.Diagnostic) bool { return isExcluded(d.File) })...)
	for _, item := range items {
		if at := item.At.Position(); !isExcluded(at.File) {
			j.entries = append(j.entries, Entry{File: at.File, Line: at.Line, Form: item.Form, Checked: item.Skipped == "", Reason: item.Skipped})
		}
	}
}

// skipForeign skips an item that is for another program than cloud-init.
func skipForeign(item *found.Item) {
	if len(item.Readings) == 0 || item.Type != filetype.UserData {
		return
	}
	texts := []*source.Text{item.Readings[0].Text}
	for _, p := range item.Readings[0].Parts {
		texts = append(texts, p.Body)
	}
	for _, text := range texts {
		if text == nil {
			continue
		}
		if other := filetype.ForOtherProgram(text.Data); other != "" {
			item.Readings, item.Skipped = nil, "it is "+other
		}
	}
}
