package template

import "slices"

// Scope gives names their values. It is immutable, and a nil *Scope is empty.
type Scope struct {
	outer *Scope
	name  string
	value Value
}

// With returns a scope in which name has a value, hiding any earlier one.
func (s *Scope) With(name string, v Value) *Scope { return &Scope{s, name, v} }

func (s *Scope) lookup(name string) (Value, bool) {
	for ; s != nil; s = s.outer {
		if s.name == name {
			return s.value, true
		}
	}
	return Value{}, false
}

func (s *Scope) names() []string {
	var names []string
	for ; s != nil; s = s.outer {
		names = append(names, s.name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
