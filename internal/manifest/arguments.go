package manifest

import (
	"cmp"

	"github.com/userdata/userdata/internal/manifest/template"
	"github.com/userdata/userdata/internal/rules"
	"github.com/userdata/userdata/internal/source"
	"github.com/userdata/userdata/internal/yamldoc"
)

// arguments are the variables that an include passes, for one host.
type arguments struct {
	expr   *expr
	values map[string]*argument
	// written tells of each name in the manifest whether it varies. It is nil unless [spell] finds them all.
	written map[string]bool
	// all stands for every variable if the map as a whole is unknown or has failed.
	all *argument
}

type argument struct {
	value template.Value
	// at is zero if it is not known whether the variable is passed.
	at     source.Span
	failed bool
}

// spell notes the names of a map, and whether each varies. It reports whether
// all are written out, once each, and under no directive but $if.
func spell(e *expr, underVarying bool, varies map[string]bool) bool {
	for _, en := range e.entries {
		if d := en.directive; d != nil {
			if d.variables != nil || !spell(en.value, underVarying || d.subject.varies, varies) {
				return false
			}
			continue
		}
		if en.key == nil || !en.key.literal {
			return false
		}
		if _, twice := varies[en.key.node.Text]; twice {
			return false
		}
		varies[en.key.node.Text] = underVarying || en.value.varies
	}
	return e.node.Is(yamldoc.Map)
}

// varies reports whether a variable may differ between hosts, or between the rounds of a loop.
func (a arguments) varies(name string) bool {
	return a.expr != nil && a.expr.varies && (a.written == nil || a.written[name])
}

// arguments evaluates each variable on its own where it can, so that what does not
// depend on the host is shared, and one fault does not hide the rest.
func (ev *evaluator) arguments(vars *expr, scope *template.Scope) arguments {
	args := arguments{expr: vars}
	if vars == nil {
		return args
	}
	args.values = map[string]*argument{}
	if written := map[string]bool{}; spell(vars, false, written) {
		args.written = written
		ev.addArguments(args.values, vars, scope)
		return args
	}
	value, ok := ev.value(vars, scope)
	switch {
	case ok && !value.IsKnown():
		args.all = &argument{value: value}
	case ok && value.Kind() == yamldoc.Null:
	case !ok || value.Kind() != yamldoc.Map && !ev.is(value.Node(vars.node.At), yamldoc.Map, "vars", varsHint):
		args.all = &argument{failed: true}
	default:
		entries, _ := value.Entries()
		for _, en := range entries {
			args.values[en.Key.Node(vars.node.At).Text] = &argument{value: en.Value, at: vars.node.At}
		}
	}
	return args
}

// addArguments evaluates a map that [spell] accepts.
func (ev *evaluator) addArguments(to map[string]*argument, vars *expr, scope *template.Scope) {
	for _, en := range vars.entries {
		if en.directive == nil {
			value, ok := ev.value(en.value, scope)
			to[en.key.node.Text] = &argument{value, en.key.node.At, !ok}
			continue
		}
		sound := ev.expand(en.directive, scope, func(scope *template.Scope) bool {
			ev.addArguments(to, en.value, scope)
			return true
		})
		if !sound { // What depends on a faulty condition has failed with it.
			names := map[string]bool{}
			spell(en.value, false, names)
			for name := range names {
				to[name] = &argument{failed: true}
			}
		}
	}
}

// bind returns the value of a declared variable of an included file.
func (ev *evaluator) bind(declared yamldoc.Pair, args arguments) template.Value {
	name := declared.Key.Text
	var arg argument
	if passed := cmp.Or(args.all, args.values[name]); passed != nil {
		arg = *passed
	} else {
		arg.value = template.FromNode(declared.Value)
	}
	if !arg.failed && declared.Value.Is(yamldoc.Null) && arg.value.IsKnown() && arg.value.Kind() == yamldoc.Null {
		ev.findings.Errorf(declared.Key.At, rules.VariableRequired, "the variable %q has no value", name).
			Hintf("pass it beside the include, as in `vars: {%s: VALUE}`; --var and variable files reach only the manifest that is built", name)
		arg.failed = true
	}
	if arg.failed {
		ev.failed.add("var", name)
	}
	return arg.value
}
