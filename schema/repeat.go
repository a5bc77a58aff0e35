package schema

import (
	"encoding/json"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/userdata/userdata/internal/memo"
)

// knownClean reports whether the value of a top-level key has no problem. It
// remembers its answers, since hosts share most values and most list items.
func (s *Schema) knownClean(c *compiled, at site) bool {
	clean := func(value any) bool {
		var room [512]byte
		key, ok := c.strings.spell(append(room[:0], s.target.Release...), value)
		return ok && c.clean.Get(string(key), func() bool {
			return len(s.check(c, site{path: at.path, value: value, keyed: true})) == 0
		})
	}
	if items, ok := at.value.([]any); ok && len(items) > 0 && c.judgesItemsAlone() {
		for i := range items {
			if !clean(items[i : i+1]) {
				return false
			}
		}
		return true
	}
	return clean(at.value)
}

// judgesItemsAlone reports whether a list passes if each item does as a list of one.
func (c *compiled) judgesItemsAlone() bool {
	s := c.root
	_, positional := s.Items.([]*jsonschema.Schema)
	return !positional && s.MaxItems < 0 && !s.UniqueItems && s.Ref == nil && s.Not == nil && s.If == nil &&
		len(s.OneOf)+len(s.AnyOf)+len(s.AllOf)+len(s.Enum)+len(s.Constant) == 0
}

// stringTests is all that a schema can tell of a string. Hosts differ mostly in
// names, addresses and file content, of which it can tell nothing.
type stringTests struct {
	// exact is set if the schema may tell any two strings apart.
	exact    bool
	listed   map[string]bool
	patterns []*regexp.Regexp
}

func newStringTests(schemas iter.Seq[*jsonschema.Schema]) stringTests {
	t := stringTests{listed: map[string]bool{}}
	for s := range schemas {
		t.exact = t.exact || s.UniqueItems || s.MinLength >= 0 || s.MaxLength >= 0 || s.Format == "date" ||
			s.If != nil || s.Contains != nil || len(s.Dependencies) > 0
		for _, value := range slices.Concat(s.Enum, s.Constant) {
			switch v := value.(type) {
			case string:
				t.listed[v] = true
			case []any, map[string]any:
				t.exact = true
			}
		}
		if s.Pattern != nil {
			t.patterns = append(t.patterns, s.Pattern)
		}
	}
	return t
}

// spell appends a form of value that only values with the same verdict share. It
// fails on a long one.
func (t stringTests) spell(out []byte, value any) (_ []byte, ok bool) {
	text := func(kind byte, s string) {
		if ok = len(out)+len(s) <= memo.Longest; ok {
			out = append(append(strconv.AppendInt(append(out, kind), int64(len(s)), 10), ':'), s...)
		}
	}
	switch v := value.(type) {
	case nil:
		text('~', "")
	case bool:
		text('b', strconv.FormatBool(v))
	case string:
		if t.exact || t.listed[v] || strings.HasPrefix(v, standIn) {
			text('s', v)
			break
		}
		text('?', "")
		for _, pattern := range t.patterns {
			out = strconv.AppendBool(out, pattern.MatchString(v))
		}
	case json.Number:
		text('i', string(v))
	case float64:
		text('f', strconv.FormatFloat(v, 'g', -1, 64))
	case []any:
		text('l', strconv.Itoa(len(v)))
		for i := 0; ok && i < len(v); i++ {
			out, ok = t.spell(out, v[i])
		}
	case map[string]any:
		keys := make([]string, 0, 8)
		for key := range v {
			keys = append(keys, key)
		}
		slices.Sort(keys)
		text('m', strconv.Itoa(len(v)))
		for i := 0; ok && i < len(keys); i++ {
			if text('k', keys[i]); ok {
				out, ok = t.spell(out, v[keys[i]])
			}
		}
	}
	return out, ok
}
