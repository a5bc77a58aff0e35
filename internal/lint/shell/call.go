package shell

import (
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"github.com/userdata/userdata/diag"
	"github.com/userdata/userdata/internal/getopt"
	"github.com/userdata/userdata/internal/lint/check"
	"github.com/userdata/userdata/internal/lint/script"
	"github.com/userdata/userdata/internal/mend"
	"github.com/userdata/userdata/internal/rules"
	"github.com/userdata/userdata/internal/source"
)

// call is a simple command whose arguments are being checked.
type call struct {
	script.Command
	c *check.Pass
	s *script.Script
	// around is worked out on first use, once for a script.
	around func() *survey
}

// checkOf returns the check of a program's arguments, or nil.
func checkOf(program string) func(call) {
	switch program {
	case "sed":
		return checkSed
	case "systemctl":
		return checkSystemctl
	case "service":
		return checkService
	case "apt", "apt-get":
		return checkApt
	case "dnf", "yum":
		return checkDnf
	case "chmod":
		return checkChmod
	case "chown", "chgrp":
		return checkChown
	case "cp", "mv":
		return checkCopy
	case "ln":
		return checkLink
	case "mkdir":
		return checkMkdir
	case "useradd", "usermod":
		return checkAccount
	case "curl":
		return checkCurl
	case "wget":
		return checkWget
	case "set":
		return checkSet
	case "mount", "mkswap", "mkfs", "mkfs.ext4", "mkfs.xfs", "mkfs.btrfs", "pvcreate", "parted":
		return checkDevice
	}
	return nil
}

// checkCalls reports words that a command cannot have been meant to get.
func checkCalls(c *check.Pass, s *script.Script) {
	around := sync.OnceValue(func() *survey { return newSurvey(s) })
	for _, cmd := range s.Commands {
		// A typographic dash or quote has a rule of its own, and explains the rest.
		if cmd.Expr == nil || slices.ContainsFunc(cmd.Args, func(arg string) bool { return arg != "" && arg[0] > unicode.MaxASCII }) {
			continue
		}
		k := call{cmd, c, s, around}
		checkUser(k)
		checkOwnInput(k)
		checkPer(k)
		if visit := checkOf(cmd.Program()); visit != nil && check.IsOneOf(path.Dir(cmd.Args[0]), ". /bin /sbin /usr/bin /usr/sbin") &&
			!strings.HasPrefix(cmd.Args[0], ".") && !k.has("--help --version") {
			visit(k)
		}
	}
}

// at locates an argument. Of one that holds a placeholder it gives the start, since
// the rules here have set aside what they cannot know.
func (k call) at(i int) source.Span {
	at := k.s.Span(k.Word(i))
	if at.TouchesUnknown() {
		at.End = at.Start + 1
	}
	return at
}

// warn reports an argument that is probably a mistake.
func (k call) warn(i int, format string, args ...any) *check.Finding {
	if k.around().functions[k.Args[0]] {
		return &check.Finding{} // The script's own function takes the program's place.
	}
	return k.c.Warnf(k.at(i), rules.ShellArgument, format, args...)
}

// fails reports an argument that the program refuses: an error if the boot gets there.
func (k call) fails(i int, format string, args ...any) *check.Finding {
	f := k.warn(i, format, args...)
	if k.isSureToRun() {
		f.Severity = diag.Error
	}
	return f
}

// set puts a word in the place of an argument, and add puts one after it.
func (k call) set(i int, word string) mend.Edits { return k.s.SetWord(k.Word(i), word) }
func (k call) add(i int, word string) mend.Edits { return k.s.AddWord(k.Word(i), word) }

func (k call) swap(i, j int) mend.Edits { return mend.All(k.set(i, k.Args[j]), k.set(j, k.Args[i])) }

// rename calls another program of the same folder.
func (k call) rename(program string) mend.Edits {
	return k.set(0, strings.TrimSuffix(k.Args[0], k.Program())+program)
}

// setOption changes the letter of a short option, which may share its word with others.
func (k call) setOption(o getopt.Option, name string) mend.Edits {
	i := o.At
	if o.HasValue && k.Args[i] == o.Value {
		i--
	}
	if len(o.Name) > 2 || !strings.HasSuffix(k.Args[i], o.Name[1:]) {
		return nil
	}
	return k.set(i, strings.TrimSuffix(k.Args[i], o.Name[1:])+name[1:])
}

// remove takes out an argument, with the space before it.
func (k call) remove(i int) mend.Edits {
	return mend.Replace(k.s.Text.Span(k.s.Span(k.Word(i-1)).End, k.s.Span(k.Word(i)).End), "")
}

// didYouMean guesses at the word that an argument misspells.
func (k call) didYouMean(f *check.Finding, i int, word string) {
	f.Hintf("did you mean %s?", word).Guess("write "+word, k.set(i, word)...)
}

func (k call) isSureToRun() bool { return k.s.Stage != script.Written && !k.Guarded }

// expanded returns the arguments with what is known of those that are not literal.
func (k call) expanded() []string {
	args := slices.Clone(k.Args)
	for i, arg := range args {
		if arg == "" {
			args[i] = k.around().expand(k.Word(i).Parts, false)
		}
	}
	return args
}

// has reports whether an argument is one of some words.
func (k call) has(words string) bool {
	return slices.ContainsFunc(k.Args[1:], func(arg string) bool { return check.IsOneOf(arg, words) })
}

// isPlain reports whether an argument reaches the program as it is written, as one word.
func isPlain(arg string) bool { return arg != "" && !strings.ContainsAny(arg, "*?[{}") }

// isCountable reports whether the program gets just as many words as are written.
func (k call) isCountable() bool {
	for i, arg := range k.Args {
		if !isPlain(arg) && !k.isOneWord(i) {
			return false
		}
	}
	return !slices.Contains(k.Wrappers, "xargs")
}

func (k call) isOneWord(i int) bool {
	text := k.s.Span(k.Word(i)).String()
	return !strings.Contains(text, "@") && !slices.ContainsFunc(k.Word(i).Parts, func(part syntax.WordPart) bool {
		switch part.(type) {
		case *syntax.DblQuoted, *syntax.SglQuoted:
			return false
		}
		return true
	})
}

// checkSet finds the name of an option that lacks its -o.
func checkSet(k call) {
	for i := 2; i < len(k.Args) && k.Args[i-1] != "--"; i++ {
		if before := k.Args[i-1]; k.Args[i] == "pipefail" && before != "" && !strings.Contains(before, "o") {
			f := k.warn(i, "without -o before it, pipefail only becomes $1, so a failure inside a pipeline goes unnoticed").Hintf("write -o pipefail")
			if k.s.Shell == "bash" { // dash stops at the option.
				f.Mend(f.Hint, k.add(i-1, "-o")...)
			}
		}
	}
}
