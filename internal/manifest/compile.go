package manifest

import (
	"math"
	"slices"

	"github.com/userdata/userdata/internal/source"
	"github.com/userdata/userdata/internal/template"
	"github.com/userdata/userdata/internal/yamldoc"
)

const (
	tagRaw     = "!raw"
	tagFile    = "!file"
	tagBytes   = "!bytes"
	tagReplace = "!replace"
)

// level is the outermost binding that a value depends on: the host, or a loop,
// counted from 1 inwards.
type level int

const (
	perHost level = 0
	shared  level = math.MaxInt
)

// expr is a value of the manifest, ready to be evaluated.
type expr struct {
	node *yamldoc.Node
	// bare is set for the expression of a directive, whose key is node.
	bare *source.Text
	// entries are the contents of a list or map.
	entries []entry
	// literal marks a node that is its own value, and evaluated a template.
	literal, evaluated bool
	// computedKeys marks a map that may produce a key twice.
	computedKeys bool
	// broken marks a value whose fault has been reported.
	broken bool
	level  level
	// names are the variables and locals that a scalar uses, as in a nameSet.
	names []string

	asNode  memo[*yamldoc.Node]
	asValue memo[template.Value]
}

// entry is a list item, a map entry, or a directive whose body is value.
type entry struct {
	key, value *expr
	directive  *directive
}

// place is what surrounds a value in the manifest.
type place struct {
	// loops holds the variables of each enclosing $for, outermost first.
	loops [][]string
	raw   bool
	// merged is set in a cloud_config, the only place where !replace has a meaning.
	merged bool
}

// compileConfig compiles a value that is typed as cloud-init types it.
func (l *loader) compileConfig(n *yamldoc.Node, at place) *expr {
	if n == nil {
		return nil
	}
	return l.compile(yamldoc.AsIntended(n), at)
}

func (l *loader) compile(n *yamldoc.Node, at place) *expr {
	e := &expr{node: n, level: shared}
	switch {
	case n.Tag == tagRaw:
		untagged := *n
		untagged.Tag = ""
		e.node, at.raw = &untagged, true
	case n.Tag == tagReplace && !at.merged:
		l.findings.Errorf(n.At, ruleTag, "!replace has a meaning only on a value in a cloud_config").Hintf("remove it")
		e.broken = true
	case readsFile(n) && (!n.IsScalar() || n.Text == ""):
		l.findings.Errorf(n.At, ruleTag, "%s needs a path", n.Tag).Hintf("write `%s files/name`", n.Tag)
		e.broken = true
	}
	switch {
	case n.IsScalar():
		if e.evaluated = !at.raw && template.HasSyntax(n.Str()); e.evaluated {
			l.resolve(e, l.engine.References(n), at)
		}
	case n.Is(yamldoc.List):
		l.compileList(e, at)
	default:
		l.compileMap(e, at)
	}
	e.literal = !e.evaluated && !e.broken && !readsFile(n)
	for i, en := range e.entries {
		e.level = min(e.level, en.level(at))
		e.literal = e.literal && en.directive == nil && en.isSameAs(n, i)
	}
	return e
}

func readsFile(n *yamldoc.Node) bool { return n.Tag == tagFile || n.Tag == tagBytes }

// isSameAs reports whether the entry is its own value, at index i of parent.
func (en entry) isSameAs(parent *yamldoc.Node, i int) bool {
	if en.key == nil {
		return en.value.literal && en.value.node == parent.Items[i]
	}
	return en.key.literal && en.value.literal && parent.Pairs[i] == yamldoc.Pair{Key: en.key.node, Value: en.value.node}
}

func (en entry) level(at place) level {
	switch {
	case en.key != nil:
		return min(en.key.level, en.value.level)
	case en.directive == nil:
		return en.value.level
	case int(en.value.level) > len(at.loops):
		// The body needs nothing from outside the directive.
		return en.directive.subject.level
	}
	return min(en.directive.subject.level, en.value.level)
}

func (l *loader) compileList(e *expr, at place) {
	for _, item := range e.node.Items {
		if at.raw || !isSplice(item) {
			e.entries = append(e.entries, entry{value: l.compile(item, at)})
			continue
		}
		for _, p := range item.Pairs {
			e.entries = append(e.entries, l.compileSplice(p, yamldoc.List, at))
		}
	}
}

func (l *loader) compileMap(e *expr, at place) {
	keys := at
	keys.merged = false
	for _, p := range e.node.Pairs {
		if !at.raw && isDirective(p.Key) {
			e.entries, e.computedKeys = append(e.entries, l.compileSplice(p, yamldoc.Map, at)), true
			continue
		}
		key := l.compile(p.Key, keys)
		e.entries = append(e.entries, entry{key: key, value: l.compile(p.Value, at)})
		e.computedKeys = e.computedKeys || !key.literal
	}
}

// compileSplice compiles a directive in a list or map, and its body.
func (l *loader) compileSplice(p yamldoc.Pair, shape yamldoc.Kind, at place) entry {
	d, inside := l.compileDirective(p.Key, at)
	if !template.HasSyntax(p.Value.Str()) && !l.checkBody(p.Key, p.Value, shape) {
		d.subject.broken = true
	}
	if p.Value.Tag == tagReplace {
		l.rejectTag(p.Value, "the body of a directive")
	}
	return entry{directive: d, value: l.compile(p.Value, inside)}
}

// nameSet holds names as "var.x", "local.x" or, for a use of the whole, "var.",
// "local." and "each.".
type nameSet map[string]bool

func (s nameSet) add(root, name string) { s[root+"."+name], s[root+"."] = true, true }

func (s nameSet) hasAny(names []string) bool {
	return len(s) > 0 && slices.ContainsFunc(names, func(name string) bool { return s[name] })
}

func nameOf(ref template.Reference) string {
	if ref.Root == "each" {
		return "each."
	}
	return ref.Root + "." + ref.Name
}

// resolve records what a scalar depends on, and checks that it is declared.
func (l *loader) resolve(e *expr, refs []template.Reference, at place) {
	for _, ref := range refs {
		if loop := at.loopOf(ref.Root); loop > 0 {
			e.level = min(e.level, loop)
			continue
		}
		if !l.checkReference(ref) {
			e.broken = true
		}
		e.names = append(e.names, nameOf(ref))
	}
	if l.hostNames.hasAny(e.names) {
		e.level = perHost
	}
}

// loopOf returns the innermost loop that binds name, or 0.
func (at place) loopOf(name string) level {
	for i, names := range slices.Backward(at.loops) {
		if slices.Contains(names, name) {
			return level(i + 1)
		}
	}
	return 0
}

func (l *loader) checkReference(ref template.Reference) bool {
	switch {
	case ref.Root == "local":
		return l.useLocal(ref)
	case ref.Root == "var" && ref.Name != "" && l.variables[ref.Name] == nil:
		if !l.failed[unreadVars] {
			l.undeclared(ref.At, ref.Name)
		}
	case ref.Root == "each" && !l.Fleet:
		l.findings.Errorf(ref.At, ruleUndeclared, "each is used, but the manifest has no for_each").
			Hintf("add for_each with a map of hosts or a list of names")
	case ref.Root == "each" && ref.Name != "" && ref.Name != "key" && ref.Name != "value":
		l.findings.Errorf(ref.At, ruleUndeclared, "each has only key and value").
			Hint = didYouMean(ref.Name, []string{"key", "value"}, "write each.value."+ref.Name)
	default:
		return true
	}
	return false
}
