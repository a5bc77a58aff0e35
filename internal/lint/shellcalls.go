package lint

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/userdata/userdata/internal/source"
)

// shellCall is a simple command of a script.
type shellCall struct {
	// args are literal words, "" where not known, without wrappers such as sudo.
	args []string
	// writes are the literal targets of > and >>, and reads those of <.
	writes, reads []string
	// guarded marks a test, and a command under if, && or ||.
	guarded bool
	at      source.Span
}

// shellCommand is a call with what the shell rules need beside.
type shellCommand struct {
	shellCall
	// call is nil for the redirections of a compound command.
	call *syntax.CallExpr
	// wrappers are the words before args.
	wrappers []string
	fed      bool
	// inner is the script of `sh -c`.
	inner *shellScript
}

// shellContext is what a command inherits. fed means that it has input.
type shellContext struct{ guarded, fed bool }

func (cmd shellCall) program() string {
	if len(cmd.args) == 0 || cmd.args[0] == "" {
		return ""
	}
	return path.Base(cmd.args[0])
}

func (s *shellScript) collect(root syntax.Node, in shellContext) {
	syntax.Walk(root, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Stmt:
			if n == root {
				s.addCommand(n, &in)
				return true
			}
			s.collect(n, in)
			return false
		case *syntax.BinaryCmd:
			pipe := n.Op == syntax.Pipe || n.Op == syntax.PipeAll
			s.collect(n.X, shellContext{in.guarded || n.Op == syntax.OrStmt, in.fed})
			s.collect(n.Y, shellContext{in.guarded || !pipe, in.fed || pipe})
			return false
		case *syntax.IfClause, *syntax.WhileClause, *syntax.CaseClause, *syntax.FuncDecl, *syntax.TestClause:
			in.guarded = true
		}
		return true
	})
}

func (s *shellScript) addCommand(stmt *syntax.Stmt, in *shellContext) {
	var cmd shellCommand
	for _, r := range stmt.Redirs {
		target := shellLiteral(r.Word)
		switch r.Op {
		case syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll:
			if target != "" {
				cmd.writes = append(cmd.writes, target)
			}
		case syntax.RdrIn:
			if in.fed = target != "/dev/null"; target != "" {
				cmd.reads = append(cmd.reads, target)
			}
		case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
			in.fed = true
		}
	}
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
		words := make([]string, len(call.Args))
		for i, word := range call.Args {
			words[i] = shellLiteral(word)
		}
		start := shellUnwrap(words)
		cmd.call, cmd.wrappers, cmd.args, cmd.at = call, words[:start], words[start:], s.span(call)
		cmd.inner = s.innerScript(cmd)
	} else if len(cmd.writes)+len(cmd.reads) > 0 {
		cmd.at = s.span(stmt.Redirs[0].Word)
	} else {
		return
	}
	name := cmd.program()
	cmd.guarded = in.guarded || name == "test" || name == "[" || name == "command"
	cmd.fed = in.fed && !slices.Contains(cmd.wrappers, "xargs")
	if cmd.inner != nil && cmd.inner.file != nil {
		for i := range cmd.inner.commands {
			cmd.inner.commands[i].fed = cmd.inner.commands[i].fed || cmd.fed
		}
	}
	s.commands = append(s.commands, cmd)
}

// innerScript parses the script of `sh -c`, if it is literal.
func (s *shellScript) innerScript(cmd shellCommand) *shellScript {
	if !shellIsKnown(cmd.program()) {
		return nil
	}
	i := 1
	for ; i < len(cmd.args) && strings.HasPrefix(cmd.args[i], "-"); i++ {
		if strings.HasSuffix(cmd.args[i], "o") {
			i++
		}
	}
	if i >= len(cmd.args) || cmd.args[i] == "" || !shellHasFlag(cmd.args[:i], 'c') {
		return nil
	}
	var b shellBuilder
	shellUnquote(cmd.call.Args[len(cmd.wrappers)+i].Parts, false, func(offset int, piece string) {
		b.copy(func() *source.Text { return s.text }, offset, piece)
	})
	inner := &shellScript{
		text: b.text(), shell: cmd.program(), stage: s.stage,
		nounset: shellHasFlag(cmd.args[:i], 'u'), damaged: s.damaged, depth: s.depth + 1,
	}
	inner.parse()
	return inner
}

// shellLiteral returns the value of a word, or "" if it holds an expansion.
func shellLiteral(word *syntax.Word) string {
	var value strings.Builder
	if word == nil || !shellUnquote(word.Parts, false, func(_ int, piece string) { value.WriteString(piece) }) {
		return ""
	}
	return value.String()
}

// shellUnquote emits the pieces of a word's value with their offsets, and reports
// whether all of it is literal.
func shellUnquote(parts []syntax.WordPart, quoted bool, emit func(offset int, piece string)) bool {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			offset, value, start := int(part.Pos().Offset()), part.Value, 0
			for i := 0; i < len(value)-1; i++ {
				if value[i] == '\\' && (!quoted || strings.IndexByte("$`\"\\", value[i+1]) >= 0) {
					emit(offset+start, value[start:i])
					i++
					start = i
				}
			}
			emit(offset+start, value[start:])
		case *syntax.SglQuoted:
			if part.Dollar {
				return false
			}
			emit(int(part.Pos().Offset())+1, part.Value)
		case *syntax.DblQuoted:
			if !shellUnquote(part.Parts, true, emit) {
				return false
			}
		default:
			return false
		}
	}
	return true
}

// shellWrapper describes a program that runs its arguments: the letters of its
// options that take a value, and how many operands precede the command.
func shellWrapper(name string) (valued string, operands int, ok bool) {
	switch name {
	case "sudo", "doas":
		return "ugCDhprtTU", 0, true
	case "env":
		return "uC", 0, true
	case "xargs":
		return "adEILnPs", 0, true
	case "nice", "ionice":
		return "nc", 0, true
	case "timeout":
		return "ks", 1, true
	case "cloud-init-per":
		return "", 2, true
	case "exec", "nohup", "time", "setsid", "eatmydata":
		return "", 0, true
	}
	return "", 0, false
}

// shellUnwrap returns the index of the command that the wrappers run.
func shellUnwrap(words []string) int {
	start := 0
	for start < len(words) {
		valued, operands, ok := shellWrapper(path.Base(words[start]))
		if !ok {
			break
		}
		i := start + 1
		for ; i < len(words) && (strings.HasPrefix(words[i], "-") || strings.Contains(words[i], "=")); i++ {
			w := words[i]
			if w == "--user" || w[0] == '-' && !strings.HasPrefix(w, "--") && strings.IndexAny(w, valued) == len(w)-1 {
				i++
			}
		}
		if i+operands >= len(words) {
			break
		}
		start = i + operands
	}
	return start
}

// shellHasFlag reports whether a short option is among args, alone or combined.
func shellHasFlag(args []string, letter rune) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		return len(arg) > 1 && arg[0] == '-' && arg[1] != '-' && strings.ContainsRune(arg, letter)
	})
}

func shellIsOneOf(word, choices string) bool {
	for choice := range strings.SplitSeq(choices, " ") {
		if choice == word {
			return true
		}
	}
	return false
}
