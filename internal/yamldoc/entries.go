package yamldoc

import "github.com/userdata/userdata/internal/source"

// entries fills a map as Python fills a dict: a repeated key keeps its first
// place and takes the last value.
type entries struct {
	pairs []Pair
	index map[identity]int
}

// set returns the key that p replaces, if any.
func (e *entries) set(p Pair) *Node {
	id := p.Key.identity()
	if i, ok := e.index[id]; ok {
		old := e.pairs[i].Key
		if old.Kind != p.Key.Kind {
			p.Key = old
		}
		e.pairs[i] = p
		return old
	}
	if e.index == nil {
		e.index = map[identity]int{}
	}
	e.index[id] = len(e.pairs)
	e.pairs = append(e.pairs, p)
	return nil
}

// add is set for a key that the user wrote in this map, and should write once.
func (e *entries) add(p Pair, findings *source.Findings) {
	if old := e.set(p); old != nil {
		at := old.At.Resolve()
		findings.Errorf(p.Key.At, "duplicate-key", "the key %q is given twice, so its value on line %d is lost",
			p.Key.Text, at.Text.Line(at.Start)).Hintf("join the two values under one key, or remove one")
	}
}
