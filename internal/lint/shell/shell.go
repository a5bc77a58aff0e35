// Package shell holds the rules about commands and scripts.
package shell

import (
	"errors"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/userdata/userdata/diag"
	"github.com/userdata/userdata/internal/cloudinit/payload"
	"github.com/userdata/userdata/internal/lint/check"
	"github.com/userdata/userdata/internal/lint/script"
	"github.com/userdata/userdata/internal/lint/spelling"
	"github.com/userdata/userdata/internal/memo"
	"github.com/userdata/userdata/internal/mend"
	"github.com/userdata/userdata/internal/rules"
	"github.com/userdata/userdata/internal/words"
	"github.com/userdata/userdata/internal/yamldoc"
)

// Rules are the checks of this package.
var Rules = []check.Rule{checkSyntaxes, eachScript(checkBashisms), checkPrompts, checkHomes, checkListForms,
	eachScript(checkCalls), eachScript(checkErrexit), eachScript(checkEscapes), eachScript(checkGlued), eachScript(checkOptionsLine), checkHereScripts,
	eachScript(checkAssignments)}

// allScripts returns every script, and those of `sh -c` within.
func allScripts(c *check.Pass) []*script.Script {
	scripts := slices.Clip(c.Scripts)
	for i := 0; i < len(scripts); i++ {
		for _, cmd := range scripts[i].Readable().Commands {
			if cmd.Inner != nil {
				scripts = append(scripts, cmd.Inner)
			}
		}
	}
	return scripts
}

// eachScript applies a check to what can be read of every script.
func eachScript(visit func(*check.Pass, *script.Script)) check.Rule {
	return func(c *check.Pass) {
		for _, s := range allScripts(c) {
			if s = s.Readable(); s.File != nil {
				visit(c, s)
			}
		}
	}
}

// checkHereScripts gives a script that a here-document writes the checks of one in write_files.
func checkHereScripts(c *check.Pass) {
	if !slices.ContainsFunc(c.Scripts, func(s *script.Script) bool { return strings.Contains(strings.TrimPrefix(s.Text.Data, "#!"), "#!") }) {
		return
	}
	for _, s := range script.OfHereDocuments(c.Machine()) {
		checkSyntax(c, s)
		if s = s.Readable(); s.File != nil {
			for _, visit := range []func(*check.Pass, *script.Script){checkBashisms, checkCalls, checkErrexit, checkGlued, checkOptionsLine} {
				visit(c, s)
			}
		}
	}
}

func checkSyntaxes(c *check.Pass) {
	for _, s := range allScripts(c) {
		checkSyntax(c, s)
	}
}

func checkSyntax(c *check.Pass, s *script.Script) {
	if errors.Is(s.Err, script.ErrTooDeep) {
		c.Warnf(s.Text.LineAt(0), rules.ShellSyntax, "this script nests or chains too many commands, so none of them is checked").
			Hintf("split its longest pipeline or chain, or nest less").Severity = diag.Note
	}
	for _, fault := range s.Faults {
		checkFault(c, s, fault)
	}
}

func checkFault(c *check.Pass, s *script.Script, fault syntax.ParseError) {
	offset := min(int(fault.Pos.Offset()), len(s.Text.Data))
	if word, ok := strings.CutPrefix(fault.Text, script.OpenHeredoc); ok {
		checkHeredoc(c, s, offset, strings.Trim(word, "`\""))
	} else if name := pythonPlaceholder().FindString(s.Text.Data[max(offset-1, 0):]); name != "" {
		c.Errorf(s.Text.Span(offset-1, offset-1+len(name)), rules.ShellSyntax, "nothing filled in the Python placeholder %s, and the shell stops at it with a syntax error", name).
			Hintf("fill it in before the user-data is sent, or write the value").Also = rules.Unrendered
	} else if shellsRefuse(fault.Text, s.Text.LineAt(offset).String()) {
		c.Errorf(s.Text.Span(offset, offset+1), rules.ShellSyntax, "the shell stops here with a syntax error: %s", fault.Text).Given(doubtful(s)...).
			Hintf("complete the command, or quote what is meant as text; nothing after it runs")
	}
}

// checkOptionsLine reports a #! line with more words than the kernel keeps apart.
func checkOptionsLine(c *check.Pass, s *script.Script) {
	line := s.Text.LineAt(0)
	rest, ok := strings.CutPrefix(line.String(), "#!")
	if !ok || s.Items != nil || s.IsInner() || strings.Contains(rest, `\n`) || payload.FirstNonASCII(rest) >= 0 {
		return
	}
	if words := strings.Fields(rest); len(words) > 2 && !strings.HasPrefix(words[1], "-S") && check.IsOneOf(path.Base(words[0]), "env sh bash dash") {
		report := c.Errorf
		if s.Stage == script.Written { // It may be given to a shell by name.
			report = c.Warnf
		}
		report(line, rules.Shebang, "the kernel passes all that follows the program as one word, so the script does not start").
			Hintf("end the #! line after the shell's name, and give options on the next line, as in set -eu")
	}
}

// doubtful returns the items that may not be the commands that were meant: those that
// YAML has cut or retyped, and those that are not known.
func doubtful(s *script.Script) []*yamldoc.Node {
	return slices.DeleteFunc(slices.Clone(s.Items), func(item *yamldoc.Node) bool {
		return item.Is(yamldoc.Null) || item.Is(yamldoc.List) || item.Is(yamldoc.String) && check.IsKnown(item) && !spelling.IsCut(item)
	})
}

var pythonPlaceholder = memo.Regexp(`^%\(\w+\)[sdrif]`)

// shellsRefuse reports whether real shells share the parser's complaint about a
// line. They read arithmetic, expansions and backquotes only when they get there.
func shellsRefuse(complaint, line string) bool {
	switch {
	case strings.Contains(complaint, "without closing quote"):
		return true
	case words.Mentions(complaint, "an expression", "arithmetic", "`((`", "`$((`") || words.Mentions(line, "((", "$[", "`", "let "):
		return false
	}
	return words.Mentions(complaint, "must be followed by", "must end with", "can only be used", "can only immediately follow",
		"must be separated", "can only contain words", "without matching", "case patterns must")
}

// checkHeredoc reports a here-document that runs to the end of the script.
func checkHeredoc(c *check.Pass, s *script.Script, offset int, word string) {
	opening := s.Text.LineAt(offset)
	at := s.Text.Span(offset, opening.End)
	report, hint := c.Warnf, "end it with a line that holds only %s"
	if strings.Count(at.String(), word) > 1 {
		report, hint = c.Errorf, "put %s on a line of its own; in YAML, keep line breaks with a | block"
	}
	var edits mend.Edits
	next := opening.End
	for line := range strings.Lines(s.Text.Data[opening.End:]) {
		if strings.HasPrefix(line, word+")") || strings.HasPrefix(line, word+"`") {
			return // bash accepts this.
		}
		if strings.TrimSpace(line) == word {
			report, hint = c.Errorf, "remove the white space around the closing %s; <<- strips only tabs"
			if edits == nil {
				edits = mend.Replace(s.Text.LineAt(next), word)
			}
		}
		next += len(line)
	}
	report(at, rules.ShellHeredoc, "the here-document is never closed, so it swallows the rest of the script").Given(doubtful(s)...).
		Hintf(hint, word).Guess("remove the white space around "+word, edits...)
}
