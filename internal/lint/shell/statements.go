package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/userdata/userdata/internal/lint/check"
	"github.com/userdata/userdata/internal/lint/script"
)

// argsOf returns the words of a simple command, without wrappers such as sudo.
func argsOf(stmt *syntax.Stmt) []string {
	cmd, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok {
		return nil
	}
	words := appendLiterals(nil, cmd.Args)
	return words[script.Unwrap(words):]
}

// appendLiterals adds the value of each word, which is "" if it holds an expansion.
func appendLiterals(to []string, words []*syntax.Word) []string {
	to = slices.Grow(to, len(words))
	for _, word := range words {
		to = append(to, script.Literal(word))
	}
	return to
}

// programOf returns the program of a simple command, or "".
func programOf(stmt *syntax.Stmt) string { return script.Call{Args: argsOf(stmt)}.Program() }

// isQuestion reports whether a command answers no by failing.
func isQuestion(stmt *syntax.Stmt) bool {
	args := argsOf(stmt)
	switch name := (script.Call{Args: args}).Program(); name {
	case "systemctl", "dpkg", "rpm", "command":
		return len(args) > 1 && check.IsOneOf(args[1], "is-active is-enabled status -s -q -v")
	case "id":
		return len(args) > 1 && !strings.HasPrefix(args[len(args)-1], "-")
	default:
		return check.IsOneOf(name, "grep egrep pgrep pidof which getent blkid findmnt mountpoint")
	}
}

// stages returns the commands of a pipeline, or the statement itself.
func stages(stmt *syntax.Stmt) (all []*syntax.Stmt) {
	for {
		pipe, ok := stmt.Cmd.(*syntax.BinaryCmd)
		if !ok || pipe.Op != syntax.Pipe && pipe.Op != syntax.PipeAll {
			all = append(all, stmt)
			slices.Reverse(all)
			return all
		}
		all, stmt = append(all, pipe.Y), pipe.X
	}
}

// captured returns, for NAME=$(...), the name and the command whose status it takes on.
func captured(stmt *syntax.Stmt) (name string, last *syntax.Stmt) {
	cmd, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(cmd.Args) > 0 || len(cmd.Assigns) != 1 || cmd.Assigns[0].Value == nil {
		return "", nil
	}
	syntax.Walk(cmd.Assigns[0].Value, func(n syntax.Node) bool {
		subst, ok := n.(*syntax.CmdSubst)
		if ok && len(subst.Stmts) == 1 {
			last = subst.Stmts[0]
		} else if ok {
			last = nil
		}
		return !ok
	})
	return cmd.Assigns[0].Name.Value, last
}

// isConditional reports whether a statement is TEST && COMMAND.
func isConditional(stmt *syntax.Stmt) bool {
	and, ok := stmt.Cmd.(*syntax.BinaryCmd)
	if !ok || and.Op != syntax.AndStmt || stmt.Background || isTest(and.Y) {
		return false
	}
	for ok && and.Op == syntax.AndStmt {
		stmt = and.X
		and, ok = stmt.Cmd.(*syntax.BinaryCmd)
	}
	return isTest(stmt)
}

func isTest(stmt *syntax.Stmt) bool {
	_, ok := stmt.Cmd.(*syntax.TestClause)
	return ok || check.IsOneOf(programOf(stmt), "[ test")
}

// lastOf returns the command after the last && of a statement.
func lastOf(stmt *syntax.Stmt) *syntax.Stmt {
	if and, ok := stmt.Cmd.(*syntax.BinaryCmd); ok {
		return and.Y
	}
	return stmt
}
