package guest

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/userdata/userdata/internal/source"
)

// Command is a simple command of a script.
type Command struct {
	// Args are literal words, "" where not known, without wrappers such as sudo.
	Args []string
	// Wrappers are the words before Args.
	Wrappers []string
	// Reads are the literal targets of <, and Writes those of > and >>.
	Reads, Writes []string
	// Guarded marks a test, and a command under if, && or ||.
	Guarded bool
	// Tried marks, in a [Step], a command that may fail on purpose: a condition, or one before ||.
	Tried bool
	// Fed marks a command that has input.
	Fed bool
	// Background marks, in a [Step], a command under &.
	Background bool
	At         source.Span
}

// Program returns the name of the program, or "".
func (c Command) Program() string { return programOf(c.Args) }

// programOf is apart so that a call of [Command.Program] need not copy the command.
func programOf(args []string) string {
	if len(args) == 0 || args[0] == "" {
		return ""
	}
	return path.Base(args[0])
}

// Shell reads a script and has a process run each of its commands. shell is "" if the first line
// names it, and args are nil if they are not known. It reports whether it could read the script.
type Shell func(p *Process, text *source.Text, shell string, args []source.Span) bool

// Call is a command as the shell starts it. One without words only sets variables, or passes
// its Input on, as the redirections of a compound command do.
type Call struct {
	Command
	// Words are those of Args, with a stand-in for what is not known.
	Words   []source.Span
	Assigns []Assignment
	// Input is nil if it is not known. From is the file that stands in its place.
	Input   *source.Text
	From    source.Span
	Outputs []Output
	// Shell is the name of the shell that starts it.
	Shell string
}

// Assignment gives a variable a value, which is nil if it is not known.
type Assignment struct {
	Name  string
	Value *source.Text
}

// Output is a redirection to a file.
type Output struct {
	Path    source.Span
	Appends bool
	// Other marks that of a stream other than standard output.
	Other bool
}

// Result is what comes of a call.
type Result struct {
	// Output is nil if it is not known.
	Output   *source.Text
	Succeeds Answer
}

// Process is a shell that runs on the machine.
type Process struct {
	w *walk
	// parent lends its variables: all of them to a subshell, and otherwise the exported ones.
	parent    *Process
	subshell  bool
	variables history[Variable]
	caller    *Step
	dir, user string
	// dirBranch is where dir was set.
	dirBranch *branch
	umask     int64
	depth     int
	// inInstaller marks a process of an installer, and not of the machine.
	inInstaller bool
}

// unknownDir stands for a working folder that is not known.
const unknownDir = "/_PWD_"

func (w *walk) newProcess() *Process { return &Process{w: w, dir: "/", user: "root", umask: 0o022} }

// Subshell returns a copy of the process, whose variables and folder are its own.
func (p *Process) Subshell() *Process {
	child := *p
	child.parent, child.subshell, child.variables = p, true, nil
	return &child
}

// branch is a stretch of commands that run together or not at all.
type branch struct{ outer *branch }

// within reports whether the other branch runs whenever this one does.
func (b *branch) within(other *branch) bool {
	for hops := 0; other != nil && b != other; b, hops = b.outer, hops+1 {
		if b == nil || hops == 100 {
			return false
		}
	}
	return true
}

// Maybe says that the commands from here until end is called may not run.
func (p *Process) Maybe() (end func()) {
	outer := p.w.branch
	p.w.branch = &branch{outer}
	return func() { p.w.branch = outer }
}

// Afford reports whether a command, with so many bytes of words, is still to be followed.
func (p *Process) Afford(bytes int) bool { return p.w.afford(costOfCommand + bytes) }

// Variable returns a variable as the next command finds it.
func (p *Process) Variable(name string) Variable { return p.lookUp(name, forever, p.w.branch) }

func (p *Process) variable(name string, now int) Variable {
	return p.lookUp(name, now, p.w.m.Steps[now].branch)
}

func (p *Process) lookUp(name string, now int, from *branch) Variable {
	for exportedOnly := false; p != nil; p, exportedOnly = p.parent, exportedOnly || !p.subshell {
		switch v, _ := p.variables.get(name, now); {
		case v.By == nil:
		case !from.within(v.By.branch):
			return Variable{Fact: Fact{Unknown, v.By}, Exported: v.Exported}
		case exportedOnly && !v.Exported:
			return Variable{Fact: Fact{No, v.By}}
		default:
			return v
		}
	}
	return Variable{}
}

func (p *Process) assign(a Assignment, export bool, time int) {
	p.variables.set(a.Name, time, Variable{Fact{Yes, p.w.step}, a.Value, export || p.Variable(a.Name).Exported})
}

// follow runs a script in the process. One that cannot be read may do anything.
func (p *Process) follow(text *source.Text, shell string, args []source.Span) {
	const deepest = 8
	w, outer := p.w, p.w.branch
	w.followed[text] = true
	if text == nil || p.depth > deepest || !w.Shell(p, text, shell, args) {
		p.Skip(text, 0)
	}
	w.branch = outer
}

// Skip passes over what a script, which may be nil, holds from an offset on. That may do anything.
func (p *Process) Skip(text *source.Text, from int) {
	w := p.w
	if p.caller == nil {
		w.begin(nil, "")
		w.step.Command = &Command{Args: []string{""}}
		if text != nil {
			w.step.At, w.step.Command.At = text.LineAt(0), text.LineAt(0)
		}
	}
	w.doAnything()
	if text != nil {
		w.eachMentioned(text.Data[from:], w.forget)
	}
}

// Run does a call as a step of the boot.
func (p *Process) Run(call Call) Result {
	w := p.w
	w.begin(nil, "")
	step, r := w.step, &run{walk: w, Call: call, shell: p, p: p}
	step.At, step.Command, step.Caller = call.At, &r.Command, p.caller
	if len(call.Words) > 0 && len(call.Assigns)+len(call.Wrappers) > 0 {
		r.p = r.wrapped()
	}
	step.process = r.p
	if !call.From.IsZero() {
		r.Input = r.read(call.From)
	}
	result := r.do()
	if len(call.Outputs) > 0 && w.step != step { // The commands of a script have come between.
		w.begin(nil, "")
		w.step.At, w.step.Command, w.step.Caller, w.step.process = call.At, &Command{Writes: call.Writes, At: call.At}, p.caller, p
	}
	r.p = p
	output := result.Output
	for _, out := range slices.Backward(call.Outputs) {
		if out.Other {
			r.writeTo(out.Path, nil, out.Appends)
			continue
		}
		r.writeTo(out.Path, output, out.Appends)
		output = source.Generated("", call.At)
		result.Output = output
	}
	return result
}

// run is a call under way. Its step shares its Command, which must not be changed.
type run struct {
	*walk
	Call
	// shell starts it, and p is the process that it runs as.
	shell, p *Process
}

// with returns the run with other words.
func (r *run) with(args []string, words []source.Span) *run {
	other := *r
	other.Args, other.Words = args, words
	return &other
}

// wrapped returns the process that assignments and wrappers such as sudo make for a command.
func (r *run) wrapped() *Process {
	p := r.shell.Subshell()
	for _, a := range r.Assigns {
		p.assign(a, true, inImage)
	}
	for i, word := range r.Wrappers {
		name, value, assigns := strings.Cut(word, "=")
		switch isSudo := slices.Contains(r.Wrappers[:i], "sudo"); {
		case word == "sudo":
			if p.user = "root"; !slices.Contains(r.Wrappers, "-E") {
				p.parent, p.variables = nil, nil
			}
		case word == "in-target":
			p.inInstaller, p.dir = false, "/"
		case isSudo && (word == "--user" || isShortOption(word) && strings.HasSuffix(word, "u")) && i+1 < len(r.Wrappers):
			p.user, p.umask = r.Wrappers[i+1], UnknownMode
			fallthrough
		case isSudo && isShortOption(word):
			if strings.Contains(word, "i") {
				p.dir = cmp.Or(r.now().account(p.user).Home, unknownDir)
			}
		case assigns && !strings.HasPrefix(word, "-"):
			p.assign(Assignment{name, source.Generated(value, r.At)}, true, inImage)
		}
	}
	return p
}

// child returns the process for a script that the command starts.
func (r *run) child() *Process {
	p := r.p.Subshell()
	p.subshell, p.caller, p.depth = false, r.step, p.depth+1
	return p
}
