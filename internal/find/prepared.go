package find

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/userdata/userdata/internal/find/embedded"
	"github.com/userdata/userdata/internal/find/filetype"
	"github.com/userdata/userdata/internal/memo"
	"github.com/userdata/userdata/internal/source"
	"github.com/userdata/userdata/internal/words"
)

// A preparation is what scripts and pipelines do to files before a machine gets them.
// Files are known by their base names, since scripts put their folders together.
type preparation struct {
	// replaced holds the words that are replaced in some file.
	replaced []string
	// filled names the files that are edited, and completed those that get a start line.
	filled, completed map[string]bool
}

func (p preparation) fills(file string) bool     { return p.filled[filepath.Base(file)] }
func (p preparation) completes(file string) bool { return p.completed[filepath.Base(file)] }
func (p preparation) names(file string) bool     { return p.fills(file) || p.completes(file) }

// replacedIn returns the replaced words that a text has, or nil.
func (p preparation) replacedIn(data string) (present []string) {
	for _, word := range p.replaced {
		if strings.Contains(data, word) {
			present = append(present, word)
		}
	}
	return present
}

// preparingSigns returns what marks the lines of a file that are worth keeping.
func (j *job) preparingSigns(language filetype.Language) []string {
	switch {
	case language == filetype.Markdown:
		return []string{embedded.MultipassFlag}
	case language == filetype.Bicep:
		return []string{"replace("}
	case language == filetype.Shell, language == filetype.Data, language == filetype.Unspecific && (j.isScript || filepath.Ext(j.path) == ""):
		return []string{"sed ", "envsubst", "yq ", "cat ", embedded.MultipassFlag}
	}
	return nil
}

// preparingLines is the cheap search for the commands that [preparation.read] understands.
func preparingLines(data string, signs ...string) (lines []string) {
	const most, longest = 200, 4096
	if !words.Mentions(data, signs...) {
		return nil
	}
	for line := range strings.Lines(strings.ReplaceAll(strings.ReplaceAll(data, "\r", ""), "\\\n", " ")) {
		if len(lines) < most && len(line) <= longest && words.Mentions(line, signs...) && !strings.HasPrefix(strings.TrimSpace(line), "#") {
			lines = append(lines, strings.Clone(line))
		}
	}
	return lines
}

var (
	editor = memo.Regexp(`\b(sed|envsubst|yq)\b|\breplace\(`)
	// joining matches the files that cat puts after another.
	joining = memo.Regexp(`cat +[^\s<>|;&)-][^\s<>|;&)]* +([^<>|;&)\n]+)`)
)

func (p *preparation) read(line string) {
	add := func(names map[string]bool, arguments string) {
		for word := range strings.FieldsFuncSeq(arguments, func(c rune) bool { return strings.ContainsRune(" \t\n\"'`<>|;()", c) }) {
			names[path.Base(word)] = true
		}
	}
	if words.Mentions(line, "sed ", "envsubst", "yq ", "replace(") && editor().MatchString(line) {
		add(p.filled, line)
		p.replaced = append(p.replaced, embedded.ReplacedWords(line)...)
	}
	for _, m := range joining().FindAllStringSubmatch(line, -1) {
		add(p.completed, m[1])
	}
	if _, rest, found := strings.Cut(line, embedded.MultipassFlag); found && strings.Contains(line, "launch") {
		file, _, _ := strings.Cut(strings.TrimLeft(rest, "= "), " ")
		add(p.completed, file)
	}
}

// checkPrepared checks once more the files whose outcome a script may change: those
// with findings, and those that only Multipass's flag shows to be user-data.
func (s search) checkPrepared(ctx context.Context, jobs []*job) error {
	isFaulty := func(j *job) bool { return j.isWhole && len(j.diagnostics) > 0 }
	hasFaults := slices.ContainsFunc(jobs, isFaulty)
	s.prepared = preparation{filled: map[string]bool{}, completed: map[string]bool{}}
	launched := preparation{filled: map[string]bool{}, completed: map[string]bool{}}
	for _, j := range jobs {
		for _, line := range j.preparing {
			if strings.Contains(line, embedded.MultipassFlag) {
				launched.read(line)
				s.prepared.read(line)
			} else if hasFaults {
				s.prepared.read(line)
			}
		}
	}
	for _, j := range jobs {
		for _, file := range j.launches { // Another command passes it on as it is.
			delete(s.prepared.completed, path.Base(file))
		}
	}
	slices.Sort(s.prepared.replaced)
	s.prepared.replaced = slices.Compact(s.prepared.replaced)
	isOnlyLaunched := func(j *job) bool {
		return j.module == nil && !s.insists(j) && !j.checked() && j.skipped == "" && launched.completes(j.path)
	}
	again := slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool {
		mayChange := s.prepared.replaced != nil || s.prepared.names(j.path)
		return s.Type != "" || j.path == source.StdinName || !mayChange || !isFaulty(j) && !isOnlyLaunched(j)
	})
	return s.runAll(ctx, again, func(ctx context.Context, j *job) {
		text, err := s.read(ctx, j)
		if err == nil && (s.prepared.names(j.path) || s.prepared.replacedIn(text.Data) != nil) {
			j.entries, j.diagnostics = nil, nil
			s.checkFound(ctx, j, text)
		}
	})
}
