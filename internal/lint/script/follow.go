package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/userdata/userdata/internal/cloudinit/document"
	"github.com/userdata/userdata/internal/cloudinit/payload"
	"github.com/userdata/userdata/internal/guest"
	"github.com/userdata/userdata/internal/source"
)

// OfBoot returns, for the model of the guest, those of a document's scripts that cloud-init runs.
func OfBoot(doc *document.Document, scripts []*Script) (all []guest.Script) {
	for i, p := range doc.Parts {
		if contentType, text := p.Content(); text != nil && payload.IsScript(contentType) {
			module := "scripts_user"
			if frequency := payload.Frequency(contentType); frequency != "" {
				module = "scripts_" + strings.ReplaceAll(frequency, "-", "_")
			}
			all = append(all, guest.Script{Module: module, Name: p.ScriptName(i), Text: text})
		}
	}
	for _, s := range scripts {
		if s.Stage != Part && s.Stage != Written {
			all = append(all, guest.Script{Module: string(s.Stage), Name: string(s.Stage), Text: s.Text, Shell: s.Shell})
		}
	}
	return all
}

// FollowInstaller returns the machine on which an installer runs its commands. What they do
// to the target belongs to another; see [guest.Installed].
func FollowInstaller(commands []*Script) *guest.Machine {
	return guest.Follow(guest.Boot{
		Image: guest.AnyUbuntu(), Scripts: OfBoot(&document.Document{}, commands), Shell: Follower(commands), MayHide: func(...string) bool { return false },
	})
}

// Follower returns the shell of the model of the guest. It does not parse the given scripts again.
func Follower(scripts []*Script) guest.Shell {
	parsed := make(map[*source.Text]*Script, len(scripts))
	for _, s := range scripts {
		parsed[s.Text] = s
	}
	return func(p *guest.Process, text *source.Text, shell string, args []source.Span) bool {
		s := parsed[text]
		if s == nil || shell != "" && shell != s.Shell {
			if s = byShebang(text, Written); shell != "" {
				s.Shell = shell
			} else if !strings.HasPrefix(text.Data, "#!") && source.IsText(text.Data) {
				s.Shell = "sh"
			}
			s.parseTree()
			parsed[text] = s
		}
		if s.File == nil {
			return false
		}
		f := follower{Script: s, p: p, args: args, shared: &shared{functions: map[string]*function{}}}
		f.list(s.File.Stmts)
		// A trap, or a script that sources this one, may call the others.
		for _, fn := range f.declared {
			if !fn.called {
				f.maybe(func() { f.call(fn, nil) })
			}
		}
		if !s.IsWhole() {
			p.Skip(text, min(int(s.File.End().Offset()), len(text.Data)))
		}
		return true
	}
}

// follower runs the statements of a script on the model. It is copied for a nested one.
type follower struct {
	*Script
	*shared
	p *guest.Process
	// args are $1 and the rest, and nil if they are not known.
	args []source.Span
	// input is nil if it is not known.
	input                    *source.Text
	fed, guarded, background bool
	calls                    int
	tried                    bool
}

type shared struct {
	functions map[string]*function
	declared  []*function
	// left is the command by which what follows may have been left out, such as exit, or "".
	left string
	// shifted is set once the arguments may have changed.
	shifted bool
}

type function struct {
	body   *syntax.Stmt
	called bool
}

func (f follower) trying() follower {
	f.tried = true
	return f
}

func (f follower) maybe(run func()) {
	defer f.p.Maybe()()
	run()
}

// list runs statements. Their output is known only if there is one, or all are echo or the like.
func (f follower) list(stmts []*syntax.Stmt) (result guest.Result) {
	var outputs []*source.Text
	result.Succeeds = guest.Yes
	for i, unsure := 0, false; i < len(stmts); i++ {
		if f.left != "" && !unsure {
			defer f.p.Maybe()()
			unsure, outputs = true, append(outputs, nil)
		}
		result = f.stmt(stmts[i])
		outputs = append(outputs, result.Output)
	}
	if len(outputs) > 1 {
		result.Output = f.joined(outputs...)
	}
	return result
}

func (f follower) joined(texts ...*source.Text) *source.Text {
	if slices.Contains(texts, nil) {
		return nil
	}
	var b source.Builder
	for _, text := range texts {
		if b.Copy(text.Span(0, len(text.Data))); !f.p.Afford(len(text.Data)) {
			return nil
		}
	}
	return b.Text()
}

func (f follower) stmt(stmt *syntax.Stmt) (result guest.Result) {
	if !f.p.Afford(0) {
		return result
	}
	if stmt.Background {
		f.p, f.background = f.p.Subshell(), true
	}
	call := f.redirections(stmt)
	f.input, f.fed = call.Input, call.Fed
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		result = f.simple(call, cmd)
	case *syntax.DeclClause:
		result = f.declare(call, cmd)
	default:
		if result = f.compound(stmt); len(call.Outputs) > 0 {
			call.Input, call.From = result.Output, source.Span{}
			result.Output = f.p.Run(call).Output
		}
	}
	if stmt.Negated {
		result.Succeeds = result.Succeeds.Not()
	}
	return result
}

// within runs what a command such as return leaves.
func (f follower) within(leaves string, run func()) {
	before := f.left
	f.left = ""
	if run(); f.left == "" || strings.Contains(leaves, f.left) || before == "exit" {
		f.left = before
	}
}

func (f follower) compound(stmt *syntax.Stmt) (result guest.Result) {
	switch cmd := stmt.Cmd.(type) {
	case nil:
		return guest.Result{Output: source.Generated("", f.Span(stmt)), Succeeds: guest.Yes}
	case *syntax.Block:
		return f.list(cmd.Stmts)
	case *syntax.Subshell:
		return f.subshell(cmd.Stmts)
	case *syntax.BinaryCmd:
		return f.binary(cmd)
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			return f.stmt(cmd.Stmt)
		}
	case *syntax.FuncDecl:
		if cmd.Name != nil {
			f.functions[cmd.Name.Value] = &function{body: cmd.Body}
			f.declared = append(f.declared, f.functions[cmd.Name.Value])
		}
	case *syntax.IfClause:
		f.ifClause(cmd)
	case *syntax.ForClause:
		f.within("break continue", func() { f.forClause(cmd) })
	case *syntax.WhileClause:
		f.guarded = true
		f.forgetAssigned(cmd)
		f.within("break continue", func() {
			f.trying().list(cmd.Cond)
			f.maybe(func() { f.list(cmd.Do) })
		})
	case *syntax.CaseClause:
		f.guarded = true
		for _, item := range cmd.Items {
			f.maybe(func() { f.list(item.Stmts) })
		}
	default:
		f.forgetAssigned(cmd)
	}
	return result
}

func (f follower) subshell(stmts []*syntax.Stmt) (result guest.Result) {
	f.p = f.p.Subshell()
	f.within("exit return break continue", func() { result = f.list(stmts) })
	return result
}

// when runs commands that depend on a condition. Those that seem not to run are still followed,
// as ones that may, so that the files which they write are seen.
func (f follower) when(condition guest.Answer, run func()) {
	if condition == guest.Yes {
		run()
	} else {
		f.maybe(run)
	}
}

func (f follower) ifClause(c *syntax.IfClause) {
	f.guarded = true
	holds := f.trying().list(c.Cond).Succeeds
	f.when(holds, func() { f.list(c.Then) })
	if c.Else != nil {
		f.when(holds.Not(), func() { f.ifClause(c.Else) })
	}
}

func (f follower) binary(c *syntax.BinaryCmd) (result guest.Result) {
	first := f
	if c.Op == syntax.Pipe || c.Op == syntax.PipeAll {
		first.p, f.p = f.p.Subshell(), f.p.Subshell()
		f.input, f.fed = first.stmt(c.X).Output, true
		return f.stmt(c.Y)
	}
	first.guarded, f.guarded = f.guarded || c.Op == syntax.OrStmt, true
	first.tried = f.tried || c.Op == syntax.OrStmt
	left := first.stmt(c.X)
	goesOn := left.Succeeds
	if c.Op == syntax.OrStmt {
		goesOn = goesOn.Not()
	}
	f.when(goesOn, func() { result = f.stmt(c.Y) })
	switch {
	case goesOn == guest.No:
		return left
	case goesOn == guest.Yes:
		return guest.Result{Output: f.joined(left.Output, result.Output), Succeeds: result.Succeeds}
	case (result.Succeeds == guest.Yes) == (c.Op == syntax.OrStmt):
		return guest.Result{Succeeds: result.Succeeds}
	}
	return guest.Result{}
}

func (f follower) forClause(c *syntax.ForClause) {
	loop, ok := c.Loop.(*syntax.WordIter)
	var values []source.Span
	if ok {
		values = f.words(loop.Items)
	}
	set := func(value *source.Text) {
		f.p.Run(guest.Call{Command: guest.Command{At: f.Span(loop.Name)}, Assigns: []guest.Assignment{{Name: loop.Name.Value, Value: value}}})
	}
	// A loop that counts its tries is seen once.
	const longest = 20
	if len(values) == 0 || len(values) > longest || slices.ContainsFunc(values, func(v source.Span) bool { return v.Knowledge() == source.Unknown }) {
		f.forgetAssigned(c)
		f.maybe(func() {
			if ok {
				set(nil)
			}
			f.list(c.Do)
		})
		return
	}
	for _, value := range values {
		set(value.Text.Slice(value.Start, value.End))
		if f.list(c.Do); f.left != "" {
			f.forgetAssigned(c)
			f.maybe(func() { set(nil); f.list(c.Do) })
			return
		}
	}
}

// forgetAssigned makes unknown the variables that a loop or some arithmetic may change.
func (f follower) forgetAssigned(root syntax.Node) {
	var all []guest.Assignment
	add := func(n syntax.Node) {
		if word, ok := n.(*syntax.Word); ok && word.Lit() != "" {
			all = append(all, guest.Assignment{Name: word.Lit()})
		}
	}
	Walk(root, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Assign:
			if n.Name != nil {
				all = append(all, guest.Assignment{Name: n.Name.Value})
			}
		case *syntax.UnaryArithm:
			add(n.X)
		case *syntax.BinaryArithm:
			add(n.X)
		}
		return true
	})
	if at := f.Span(root); f.p.Afford(at.End-at.Start) && len(all) > 0 {
		f.p.Run(guest.Call{Command: guest.Command{At: at}, Assigns: all})
	}
}

func (f follower) call(fn *function, args []source.Span) {
	const deepest = 8
	if fn.called = true; f.calls == deepest {
		at := f.Span(fn.body)
		f.p.Run(guest.Call{Command: Call{Args: []string{""}, At: at}, Words: []source.Span{f.Text.Span(at.Start, at.Start)}})
		return
	}
	f.args, f.calls = args, f.calls+1
	f.within("return", func() { f.stmt(fn.body) })
}
