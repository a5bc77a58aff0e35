package builder

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/userdata/userdata/diag"
	"github.com/userdata/userdata/internal/find"
	"github.com/userdata/userdata/internal/find/filetype"
	"github.com/userdata/userdata/internal/find/found"
	"github.com/userdata/userdata/internal/manifest"
	"github.com/userdata/userdata/internal/parallel"
	"github.com/userdata/userdata/internal/report"
	"github.com/userdata/userdata/internal/rules"
	"github.com/userdata/userdata/internal/source"
	"github.com/userdata/userdata/internal/yamldoc"
)

// PathOptions adjust [ValidatePaths]. They win over a repository's .userdata-checks.yaml.
type PathOptions struct {
	ValidateOptions
	// Detect takes named files as if they had been found in a folder.
	Detect bool
	// Editor is Detect for files that someone is writing. Markdown is checked too, and so is a
	// half-written user-data or userdata.yaml, and no other manifest or module is looked for.
	Editor bool
	// Environ, VarFiles and Vars are as in [Options]. The last two also render
	// Terraform's templates that no module renders.
	Environ, VarFiles []string
	Vars              map[string]string
	// Stdin returns what the path or variable file "-" holds. If it is nil, that is a file's name.
	Stdin func(context.Context) (string, error)
	// Unsaved holds texts, by absolute path, that are checked in place of the files on disk,
	// which need not exist.
	Unsaved map[string]string
}

// Report is the outcome of [ValidatePaths].
type Report struct {
	// Diagnostics and Files are never nil.
	Diagnostics diag.List   `json:"diagnostics"`
	Files       []FileEntry `json:"files"`
	// Unreadable has an error for each file that could not be read.
	Unreadable []error `json:"-"`
	// Used names the files that the manifests and modules among the paths have checked. They may repeat.
	Used []string `json:"-"`
}

// FileEntry is user-data that was checked, or a place that was skipped.
type FileEntry struct {
	File string `json:"file"`
	// Line is 0 for a file as a whole.
	Line int `json:"line"`
	// Form is how the file holds user-data, such as "plain", "terraform-template" or
	// "embedded". It is empty if the file holds none.
	Form    string `json:"form"`
	Checked bool   `json:"checked"`
	// Reason says why it was skipped, or through which module or manifest it was checked.
	Reason string `json:"reason"`
}

// ValidatePaths finds and checks the user-data in files and folders: plain, in templates,
// in Terraform, inside other YAML and scripts, and in manifests. Nothing is fetched,
// run or written, and no reference is followed out of the repository.
func ValidatePaths(ctx context.Context, paths []string, opts PathOptions) (Report, error) {
	opts.Detect, opts.Unsaved = opts.Detect || opts.Editor, source.UnderAllNames(opts.Unsaved)
	records := &records{given: &source.Files{Unsaved: opts.Unsaved}}
	r := records.resolver(ctx)
	r.checker(opts.Checks, manifest.Setting{}, manifest.Setting{})
	r.pick("type", string(opts.Type), manifest.Setting{}, "", oneOf(UserData, NetworkConfig, Autoinstall, Template, TerraformPlan))
	if r.err != nil {
		return Report{}, r.err
	}
	search := find.Options{
		ForPlatform: opts.Platform != "", Templates: opts.Type == Template, Plans: opts.Type == TerraformPlan,
		Detect: opts.Detect, Editor: opts.Editor, Stdin: opts.Stdin, Unsaved: opts.Unsaved,
	}
	if !search.Templates && !search.Plans {
		search.Type = filetype.Type(opts.Type)
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	c := &repositoryChecker{opts: opts, checksFiles: checksFiles{fail: fail, records: records, disk: &source.Files{Unsaved: opts.Unsaved}}}
	if len(opts.Vars)+len(opts.VarFiles) > 0 {
		texts, err := c.readVarFiles(ctx)
		if err != nil {
			return Report{}, err
		}
		if search.Vars, err = manifest.GivenVariables(texts, opts.Vars); err != nil {
			return Report{}, err
		}
	}
	result, err := find.Search(ctx, paths, search, c)
	if err != nil {
		return Report{}, err
	}
	all := Report{Diagnostics: append(diag.List{}, result.Diagnostics...), Files: []FileEntry{}, Unreadable: result.Unreadable, Used: result.Used}
	withdrawFixes(all.Diagnostics, opts.holdsValues)
	for _, e := range result.Entries {
		all.Files = append(all.Files, FileEntry{e.File, e.Line, string(e.Form), e.Checked, e.Reason})
	}
	if len(paths) > 0 && !opts.Detect && all.Unreadable == nil && !slices.ContainsFunc(all.Files, func(e FileEntry) bool { return e.Checked }) {
		all.Diagnostics = append(all.Diagnostics, c.nothingFound(ctx, paths[0])...)
	}
	return all, context.Cause(ctx)
}

// A repositoryChecker judges what package find comes across, each with the settings of its path.
type repositoryChecker struct {
	opts PathOptions
	checksFiles
	// varFiles holds, by absolute path, those that the user named, which may lie anywhere or be a pipe.
	varFiles map[string]string
}

func (c *repositoryChecker) readVarFiles(ctx context.Context) (texts []*source.Text, err error) {
	c.varFiles = map[string]string{}
	for _, path := range c.opts.VarFiles {
		if path == "-" && c.opts.Stdin != nil {
			data, err := c.opts.Stdin(ctx)
			if err != nil {
				return nil, err
			}
			c.opts.Stdin = func(context.Context) (string, error) { return data, nil } // Each manifest asks again.
			texts = append(texts, source.File(source.StdinName, data))
			continue
		}
		text, err := (&source.Files{Unsaved: c.opts.Unsaved}).Read(ctx, path)
		if err != nil {
			return nil, err
		}
		abs, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		texts, c.varFiles[abs] = append(texts, text), text.Data
	}
	return texts, nil
}

// checksAt lays the options over what the repository says for a path.
func (c *repositoryChecker) checksAt(ctx context.Context, repo find.Repository, path string) Checks {
	return c.opts.over(c.settingsAt(ctx, repo, path))
}

func (c *repositoryChecker) TargetsWindows(ctx context.Context, repo find.Repository, path string) bool {
	return c.records.resolver(ctx).checker(c.checksAt(ctx, repo, path), manifest.Setting{}, manifest.Setting{}).lint.IsWindows()
}

func (c *repositoryChecker) Items(ctx context.Context, repo find.Repository, items []found.Item, lane *parallel.Lane) diag.List {
	lane.Pause()
	var findings source.Findings
	for _, item := range items {
		checks := c.checksAt(ctx, repo, item.At.Position().File)
		checks.Platform = cmp.Or(checks.Platform, item.Platform)
		judge := c.records.resolver(ctx).checker(checks, manifest.Setting{}, manifest.Setting{}) // Each setting has passed where it was read.
		findings.Add(judge.ignorer.Filter(judge.in(lane).checkItem(item)))
	}
	// A module's finding may lie in a template, which has settings of its own.
	own := map[string]*report.Ignorer{}
	findings = slices.DeleteFunc(findings, func(f source.Finding) bool {
		file := f.At.Position().File
		if own[file] == nil {
			own[file] = &report.Ignorer{Rules: c.settingsAt(ctx, repo, file).Ignore}
		}
		return len(own[file].Filter(source.Findings{f})) == 0
	})
	return report.Diagnostics(findings, nil)
}

func (c *repositoryChecker) Manifest(ctx context.Context, repo find.Repository, path string, named bool) (list diag.List, used []string, err error) {
	files, settings := &source.Files{Root: repo.Root, Unsaved: c.opts.Unsaved, Given: c.varFiles, OnlyRegular: true}, c.settingsAt(ctx, repo, path)
	opts := Options{
		Environ: c.opts.Environ, VarFiles: c.opts.VarFiles, Vars: c.opts.Vars, Stdin: c.opts.Stdin,
		Checks: c.opts.over(Checks{Ignore: settings.Ignore}), AllowUnknown: true, mayBeIncluded: !manifest.HasDefaultName(path),
		records: c.records,
	}
	if !named {
		opts.Vars = declaredVars(ctx, files, path, opts.Vars)
	}
	m, list, err := loadFrom(ctx, files, path, opts, settings)
	if !named {
		list = slices.DeleteFunc(list, func(d diag.Diagnostic) bool {
			return d.Rule == rules.VariableUndeclared.String() && (slices.Contains(opts.VarFiles, d.File) || d.File == source.StdinName)
		})
	}
	if m != nil {
		var result Result
		result, err = m.Build(ctx)
		list = append(list, result.Diagnostics...)
	}
	c.spareExcluded(ctx, repo, path, list)
	for _, input := range files.Inputs() {
		used = append(used, input.Path)
	}
	return list, used, err
}

// declaredVars leaves out the variables that are meant for others in the same folder.
func declaredVars(ctx context.Context, files *source.Files, path string, vars map[string]string) map[string]string {
	if len(vars) == 0 {
		return nil
	}
	text, err := source.NewFolder(files, ".", false).Read(ctx, path, source.AsText)
	if err != nil {
		return vars // Loading will report it.
	}
	declared, kept := yamldoc.ParsePartial(text, yamldoc.AnyTag).Get("vars"), maps.Clone(vars)
	maps.DeleteFunc(kept, func(name, _ string) bool { return declared.Get(name) == nil })
	return kept
}

func (c *repositoryChecker) nothingFound(ctx context.Context, path string) diag.List {
	var findings source.Findings
	findings.Warnf(source.File(path, "").All(), rules.NoUserData, "no user-data was found, so nothing was checked").
		Hintf("--list shows what was skipped, and --type user-data checks a named file whatever it looks like")
	// As a folder, the path has its own settings; as a file, it has none to be found.
	ignorer := report.Ignorer{Rules: c.checksAt(ctx, find.RepositoryOf(path), filepath.Join(path, find.ChecksFile)).Ignore}
	return report.Diagnostics(ignorer.Filter(findings), nil)
}
