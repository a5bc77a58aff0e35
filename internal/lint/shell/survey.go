package shell

import (
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/userdata/userdata/internal/lint/script"
	"github.com/userdata/userdata/internal/sed"
	"github.com/userdata/userdata/internal/source"
)

// unknown stands for a stretch of a word that cannot be known.
const unknown = sed.Unknown

// survey is what a command's check needs to know of the rest of its script.
type survey struct {
	s         *script.Script
	functions map[string]bool
	// assigned counts the places that set each variable.
	assigned map[string]int
	// constants are the values of the variables that are set once.
	constants    map[string]string
	redirections map[*syntax.CallExpr][]*syntax.Redirect
	// readers names the program that a command is piped into.
	readers map[*syntax.CallExpr]string
	// toLog marks the commands whose output nothing takes.
	toLog map[*syntax.CallExpr]bool
	// lastMkdir is the offset of the last mkdir without options of each folder.
	lastMkdir map[string]int
	// handsOver is set if the script changes the owner of anything.
	handsOver bool
	// sources is set if it reads a file that may set any variable.
	sources bool
}

func newSurvey(s *script.Script) *survey {
	v := &survey{
		s: s, functions: map[string]bool{}, assigned: map[string]int{}, constants: map[string]string{}, lastMkdir: map[string]int{},
		redirections: map[*syntax.CallExpr][]*syntax.Redirect{}, readers: map[*syntax.CallExpr]string{}, toLog: map[*syntax.CallExpr]bool{},
		handsOver: strings.Contains(s.Text.Data, "chown"),
	}
	var assigns []*syntax.Assign
	script.Walk(s.File, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.FuncDecl:
			if n.Name != nil {
				v.functions[n.Name.Value] = true
			}
		case *syntax.Assign:
			if n.Name != nil && !n.Naked {
				v.assigned[n.Name.Value]++
				assigns = append(assigns, n)
			}
		case *syntax.WordIter:
			v.assigned[n.Name.Value]++
		case *syntax.Stmt:
			v.addStatement(n)
		}
		return true
	})
	for _, a := range assigns {
		const longest = 1000
		if v.assigned[a.Name.Value] == 1 && a.Value != nil && a.Index == nil && !a.Append {
			if value := v.expand(a.Value.Parts, false); len(value) < longest {
				v.constants[a.Name.Value] = value
			}
		}
	}
	for _, stmt := range s.File.Stmts {
		v.markToLog(stmt)
	}
	return v
}

// addCommand takes the words as they are written, since a placeholder may be only part of one.
func (v *survey) addCommand(args []string, offset int) {
	switch {
	case len(args) > 1 && args[0] == "read":
		for _, name := range args[1:] {
			v.assigned[name]++
		}
	case len(args) > 1 && (args[0] == "." || args[0] == "source"):
		v.sources = v.sources || !strings.HasSuffix(args[1], "-release")
	case len(args) == 2 && args[0] == "mkdir":
		v.lastMkdir[path.Clean(args[1])] = offset
	}
}

func (v *survey) addStatement(stmt *syntax.Stmt) {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		v.addCommand(argsOf(stmt), int(cmd.Pos().Offset()))
		if len(stmt.Redirs) > 0 {
			v.redirections[cmd] = stmt.Redirs
		}
	case *syntax.BinaryCmd:
		if writer, ok := cmd.X.Cmd.(*syntax.CallExpr); ok && cmd.Op == syntax.Pipe {
			v.readers[writer] = programOf(cmd.Y)
		}
	}
}

func (v *survey) markToLog(stmt *syntax.Stmt) {
	if len(stmt.Redirs) > 0 {
		return
	}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		v.toLog[cmd] = v.s.Stage != script.Written && !v.s.IsInner()
	case *syntax.BinaryCmd:
		if cmd.Op == syntax.AndStmt {
			v.markToLog(cmd.X)
			v.markToLog(cmd.Y)
		}
	}
}

// expand returns the value of a word, as far as the script's constants tell it.
func (v *survey) expand(parts []syntax.WordPart, quoted bool) string {
	var b strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.DblQuoted:
			b.WriteString(v.expand(part.Parts, true))
		case *syntax.Lit:
			if quoted {
				b.WriteString(v.literal(part, &syntax.DblQuoted{Parts: []syntax.WordPart{part}}))
			} else {
				b.WriteString(v.literal(part, part))
			}
		case *syntax.SglQuoted:
			if part.Dollar {
				b.WriteString(unknown)
			} else {
				b.WriteString(v.literal(part, part))
			}
		case *syntax.ParamExp:
			name := strings.Trim(v.s.Span(part).String(), "${}")
			if value, ok := v.constants[name]; ok && (quoted || !strings.ContainsAny(value, " \t\n")) {
				b.WriteString(value)
			} else if name == "PWD" {
				b.WriteString("/root" + unknown) // Any folder will do.
			} else {
				b.WriteString(unknown)
			}
		default:
			b.WriteString(unknown)
		}
	}
	return b.String()
}

// literal returns the value of a part in its quotes, with its placeholders unknown.
func (v *survey) literal(part syntax.Node, inQuotes syntax.WordPart) string {
	at, rest := v.s.Span(part), script.Literal(&syntax.Word{Parts: []syntax.WordPart{inQuotes}})
	if at.Knowledge() == source.Known {
		return rest
	}
	var b strings.Builder
	for i := at.Start; i < at.End; i++ {
		start := i
		for i < at.End && at.Text.Span(i, i+1).Knowledge() != source.Known {
			i++
		}
		if i > start {
			var before string
			before, rest, _ = strings.Cut(rest, at.Text.Data[start:i])
			b.WriteString(before + unknown)
		}
	}
	return b.String() + rest
}
