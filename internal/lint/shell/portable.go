package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/userdata/userdata/internal/lint/check"
	"github.com/userdata/userdata/internal/lint/script"
	"github.com/userdata/userdata/internal/mend"
	"github.com/userdata/userdata/internal/source"
)

// portable rewrites a feature of bash that has an exact twin in sh.
func portable(s *script.Script, node syntax.Node) mend.Edits {
	at := func(pos syntax.Pos, length int) source.Span {
		return s.Text.Span(int(pos.Offset()), int(pos.Offset())+length)
	}
	switch n := node.(type) {
	case *syntax.CallExpr:
		args := appendLiterals(nil, n.Args)
		// sh passes a file no arguments, and looks for a bare name only on the PATH.
		if args[0] == "source" && len(args) == 2 && strings.Contains(s.Span(n.Args[1]).String(), "/") {
			return s.SetWord(n.Args[0], ".")
		}
		if i := slices.Index(args, "=="); i > 0 && (args[0] == "[" || args[0] == "test") && !slices.Contains(args[i+1:], "==") {
			return s.SetWord(n.Args[i], "=")
		}
	case *syntax.Redirect:
		if n.Op == syntax.RdrAll || n.Op == syntax.AppAll {
			return mend.All(mend.Replace(at(n.OpPos, 1), ""), mend.After(s.Span(n.Word), " 2>&1"))
		}
	case *syntax.BinaryCmd:
		return mend.All(mend.After(s.Span(n.X), " 2>&1"), mend.Replace(at(n.OpPos, len("|&")), "|"))
	case *syntax.FuncDecl:
		if n.Name == nil {
			return nil
		}
		edits := mend.Replace(s.Text.Span(s.Span(n).Start, s.Span(n.Name).Start), "")
		if !n.Parens {
			edits = append(edits, mend.After(s.Span(n.Name), "()")...)
		}
		return edits
	case *syntax.TestClause:
		if inner, ok := portableTest(s, n.X); ok {
			return slices.Concat(mend.Replace(at(n.Left, 2), "["), inner, mend.Replace(at(n.Right, 2), "]"))
		}
	}
	return nil
}

// portableTest reports whether [ reads a test as [[ does, once the edits are made.
func portableTest(s *script.Script, test syntax.TestExpr) (edits mend.Edits, ok bool) {
	isWord := func(x syntax.TestExpr) bool {
		word, ok := x.(*syntax.Word)
		return ok && !strings.Contains(s.Span(word).String(), "@") && !slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
			switch part := part.(type) {
			case *syntax.DblQuoted, *syntax.SglQuoted:
				return false
			case *syntax.Lit:
				return !isPlain(part.Value)
			}
			return true
		})
	}
	switch t := test.(type) {
	case *syntax.UnaryTest:
		if t.Op == syntax.TsNot {
			return portableTest(s, t.X)
		}
		return nil, check.IsOneOf(t.Op.String(), "-b -c -d -e -f -L -n -p -r -s -S -w -x -z") && s.Span(t).String()[1] != 'a' && isWord(t.X)
	case *syntax.BinaryTest:
		if t.Op == syntax.TsMatch {
			edits = mend.Replace(s.Text.Span(int(t.OpPos.Offset()), int(t.OpPos.Offset())+len("==")), "=")
		}
		return edits, check.IsOneOf(t.Op.String(), "= == !=") && isWord(t.X) && isWord(t.Y)
	}
	return nil, false
}
