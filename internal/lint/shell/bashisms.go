package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/userdata/userdata/internal/guest"
	"github.com/userdata/userdata/internal/lint/check"
	"github.com/userdata/userdata/internal/lint/script"
	"github.com/userdata/userdata/internal/memo"
	"github.com/userdata/userdata/internal/mend"
	"github.com/userdata/userdata/internal/rules"
	"github.com/userdata/userdata/internal/words"
)

// isDash reports whether dash may run a script, and whether that is certain.
func isDash(c *check.Pass, s *script.Script) (may, certain bool) {
	certain = s.Shell == "dash" || s.Shell == "sh" && c.Image.Family == guest.Debian
	return certain || s.Shell == "sh" && c.Image.Family == "" && !isForRedHat(s), certain
}

// isForRedHat reports whether a script has the package manager of that family alone, whose sh is bash.
func isForRedHat(s *script.Script) bool {
	return slices.ContainsFunc(s.Commands, func(cmd script.Command) bool { return check.IsOneOf(cmd.Program(), "dnf yum") }) &&
		!words.Mentions(s.Text.Data, "apt ", "apt-get", "dpkg")
}

// checkBashisms reports the first use of each feature that dash lacks.
func checkBashisms(c *check.Pass, s *script.Script) {
	may, certain := isDash(c, s)
	if !may || s.File == nil || words.Mentions(s.Text.Data, "BASH_VERSION", "$BASH\"", "{BASH:", "exec bash", "exec /bin/bash") {
		return
	}
	report, where := c.Warnf, "which is dash on Debian and Ubuntu"
	// A written file may be sourced by bash, whatever its first line says.
	if certain && s.Stage != script.Written {
		report, where = c.Errorf, "which is dash"
	}
	seen, found, changes := map[string]bool{}, map[string]*check.Finding{}, map[string][]mend.Edits{}
	script.Walk(s.File, func(n syntax.Node) bool {
		if f, ok := n.(*syntax.FuncDecl); ok && f.Name != nil {
			seen["`"+f.Name.Value+"`"] = true
		}
		feature, instead := bashism(n)
		if feature != "" && !seen[feature] {
			seen[feature] = true
			found[feature] = report(s.Span(n), rules.ShellBashism, "%s needs bash, but this runs under /bin/sh, %s", feature, where)
			found[feature].Hintf("%s, or run it with bash", instead)
		}
		if found[feature] != nil {
			changes[feature] = append(changes[feature], portable(s, n))
		}
		_, isTest := n.(*syntax.TestClause)
		return !isTest
	})
	for feature, f := range found { // The one finding stands for every use.
		// sh stops at a file that is missing, or written for bash.
		f.Offer(feature != "`source`", "write "+feature+" as sh does", mend.All(changes[feature]...)...)
	}
}

var bashBraces = memo.Regexp(`(^|[^\\])\{([^{}]*,[^{}]*|-?\w+\.\.-?\w+(\.\.\d+)?)\}`)

// bashism names the feature of bash that a node uses, and what to write instead.
func bashism(node syntax.Node) (feature, instead string) {
	switch n := node.(type) {
	case *syntax.TestClause:
		return "`[[`", "write [ ... ]"
	case *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
		return "an arithmetic command", "write $((...)) with [ or while"
	case *syntax.ProcSubst:
		return "process substitution", "use a pipe or a file"
	case *syntax.ExtGlob:
		return "an extended glob", "use find"
	case *syntax.CoprocClause:
		return "`coproc`", "use a named pipe"
	case *syntax.ForClause:
		return when(n.Select, "`select`", "use read")
	case *syntax.CaseItem:
		return when(n.Op != syntax.Break, "`"+n.Op.String()+"`", "write ;;")
	case *syntax.FuncDecl:
		return when(n.RsrvWord, "`function`", "write name() { ...; }")
	case *syntax.SglQuoted:
		return when(n.Dollar, "`$'...'`", "use printf")
	case *syntax.BinaryCmd:
		return when(n.Op == syntax.PipeAll, "`|&`", "write 2>&1 |")
	case *syntax.DeclClause:
		return when(!check.IsOneOf(n.Variant.Value, "export local readonly"), "`"+n.Variant.Value+"`", "write name=value")
	case *syntax.Assign:
		if n.Array != nil || n.Index != nil {
			return "an array", "use a string of words"
		}
		return when(n.Append, "`+=`", `write name="${name}more"`)
	case *syntax.Redirect:
		switch {
		case n.Op == syntax.RdrAll || n.Op == syntax.AppAll:
			return "`" + n.Op.String() + "`", "write " + n.Op.String()[1:] + "file 2>&1"
		case n.Op == syntax.WordHdoc:
			return "`<<<`", "pipe from printf"
		case n.Op == syntax.DplOut && strings.Contains(script.Literal(n.Word), "/"):
			return "`>&file`", "write >file 2>&1"
		case strings.HasPrefix(script.Literal(n.Word), "/dev/tcp/"):
			return "/dev/tcp", "use nc"
		}
	case *syntax.ParamExp:
		return bashExpansion(n)
	case *syntax.WordIter:
		return bashBraceExpansion(n.Items)
	case *syntax.CallExpr:
		if feature, instead = bashBuiltin(n.Args); feature != "" {
			return feature, instead
		}
		return bashBraceExpansion(n.Args)
	}
	return "", ""
}

func when(used bool, feature, instead string) (string, string) {
	if !used {
		return "", ""
	}
	return feature, instead
}

func bashExpansion(n *syntax.ParamExp) (feature, instead string) {
	switch {
	case n.Index != nil:
		return "an array", "use a string of words"
	case n.Repl != nil:
		return "`${name/a/b}`", "use sed"
	case n.Slice != nil:
		return "`${name:offset}`", "use cut"
	case n.Excl:
		return "`${!name}`", "use eval"
	case n.Exp != nil && strings.ContainsAny(n.Exp.Op.String(), "^,@"):
		return "`${name" + n.Exp.Op.String() + "}`", "use tr"
	case n.Exp == nil && n.Param != nil && check.IsOneOf(n.Param.Value, "BASH_SOURCE EUID PIPESTATUS"):
		return "$" + n.Param.Value, "use $0, id -u or $?"
	}
	return "", ""
}

func bashBraceExpansion(words []*syntax.Word) (feature, instead string) {
	for _, word := range words {
		for _, part := range word.Parts {
			if lit, ok := part.(*syntax.Lit); ok && strings.Contains(lit.Value, "{") && !strings.Contains(lit.Value, "{{") && bashBraces().MatchString(lit.Value) {
				return "brace expansion", "write each word out"
			}
		}
	}
	return "", ""
}

func bashBuiltin(words []*syntax.Word) (feature, instead string) {
	args := appendLiterals(make([]string, 0, 16), words)
	args = append(args, "", "") // The first two may be absent.
	switch name := args[0]; {
	case name == "source":
		return "`source`", "write . file"
	case name == "pushd" || name == "popd":
		return "`pushd` or `popd`", "write (cd dir && ...)"
	case name == "shopt" || name == "mapfile" || name == "readarray" || name == "disown":
		return "`" + name + "`", "leave it out"
	case name == "echo" && check.IsOneOf(args[1], "-e -ne -en -E"):
		return "`echo " + args[1] + "`", "use printf"
	case name == "printf" && args[1] == "-v":
		return "`printf -v`", "write name=$(printf ...)"
	case name == "set" && slices.Contains(args, "pipefail"):
		return "`set -o pipefail`", "leave it out"
	case (name == "[" || name == "test") && slices.Contains(args, "=="):
		return "`==`", "write ="
	case name == "trap" && slices.Contains(args, "ERR"):
		return "`trap ... ERR`", "trap EXIT"
	case name == "read" && strings.HasPrefix(args[1], "-") && strings.ContainsAny(args[1], "adnst"):
		return "this option of `read`", "use read -r"
	}
	return "", ""
}
