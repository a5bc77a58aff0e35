package schema

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/userdata/userdata/internal/rules"
)

// site is a value in a document, as one schema meets it.
type site struct {
	// path shares its memory with the sites inside, so whoever keeps it makes a copy.
	path  []string
	value any
	// keyed is set if the schema stands for a key, not a list item or a branch.
	keyed bool
	// valid is set if a schema further out has already accepted the value.
	valid bool
}

func (at site) entry(key string, v any) site {
	return site{path: append(at.path, key), value: v, keyed: true, valid: at.valid}
}

func (at site) item(i int, v any) site {
	at = at.entry(strconv.Itoa(i), v)
	at.keyed = false
	return at
}

// walker goes through a document beside its schema. It explains what jsonschema
// rejects, with at least one error each time, and notes what is deprecated or too new.
type walker struct{ *Schema }

// needsVerdict reports whether jsonschema must be asked about a value. Asking is
// most of the cost of a fleet's check, and is spared where a built-in schema only
// gives a shape that the value has: the walk reaches whatever is inside.
func (w walker) needsVerdict(s *jsonschema.Schema, d *dialect, v any) bool {
	if w.folder == nil || s.Ref == nil && !d.shapeOnly || !hasType(s, v) {
		return true
	}
	if s.Enum != nil {
		return kindOf(v) != "string" || !slices.Contains(s.Enum, v)
	}
	switch v := v.(type) {
	case map[string]any:
		return slices.ContainsFunc(s.Required, func(key string) bool { return v[key] == nil })
	case []any:
		return len(v) < s.MinItems || s.MaxItems >= 0 && len(v) > s.MaxItems
	}
	return false
}

func hasType(s *jsonschema.Schema, v any) bool {
	if s.Ref != nil {
		return hasType(s.Ref, v)
	}
	return len(s.Types) == 0 || slices.ContainsFunc(s.Types, func(kind string) bool { return form{kind: kind}.takes(v) })
}

func (w walker) visit(s *jsonschema.Schema, at site) (found []violation) {
	d := dialectOf(s)
	if d.notes != nil {
		defer func() { annotate(found, at, d.notes) }()
	}
	var failed []string
	var rejection *jsonschema.ValidationError
	if !at.valid && w.needsVerdict(s, d, at.value) {
		err := s.Validate(at.value)
		if rejection, _ = errors.AsType[*jsonschema.ValidationError](err); rejection != nil {
			failed = ownKeywords(rejection)
		} else if at.valid = err == nil; !at.valid {
			return []violation{newError(at.path, rules.SchemaInvalid, "cannot be checked: the schema refers to itself without end", "")}
		}
	}
	switch {
	case !w.target.AtLeast(d.since) && (at.keyed || at.valid):
		return []violation{tooNew(s, at, w.target)}
	case d.deprecated && w.target.AtLeast(d.deprecatedIn):
		found = append(found, deprecation(s, at))
	}
	if slices.Contains(failed, "type") || slices.Contains(failed, "enum") || slices.Contains(failed, "const") {
		f := mismatch(at, w.knownForms(s), d.description)
		if f.rule == rules.SchemaEnum {
			f.enum = s
		}
		return append(found, f)
	}
	for _, keyword := range failed {
		found = append(found, keywordViolations(keyword, s, at)...)
	}
	switch v := at.value.(type) {
	case map[string]any:
		found = append(found, w.entries(s, at, v)...)
	case []any:
		found = append(found, w.items(s, at, v)...)
	}
	for _, sub := range conjuncts(s) {
		found = append(found, w.visit(sub, at)...)
	}
	if len(s.AnyOf)+len(s.OneOf) > 0 {
		found = append(found, w.choice(s, s.AnyOf, false, at)...)
		found = append(found, w.choice(s, s.OneOf, true, at)...)
	}
	if rejection != nil && !slices.ContainsFunc(found, violation.isError) {
		found = append(found, newError(at.path, rules.SchemaInvalid, "is not allowed by the schema", d.description))
	}
	return found
}

// ownKeywords returns the failed keywords of the schema that was run, without
// those of the schemas inside it.
func ownKeywords(rejection *jsonschema.ValidationError) (keywords []string) {
	for _, cause := range rejection.Causes {
		if keyword := strings.TrimPrefix(cause.KeywordLocation, "/"); !strings.Contains(keyword, "/") {
			keywords = append(keywords, keyword)
		}
	}
	return keywords
}

func (w walker) entries(s *jsonschema.Schema, at site, entries map[string]any) []violation {
	var found []violation
	for key, v := range entries {
		sub, known := s.Properties[key]
		if known {
			found = append(found, w.visit(sub, at.entry(key, v))...)
		}
		for pattern, sub := range s.PatternProperties {
			if pattern.MatchString(key) {
				known = true
				found = append(found, w.visit(sub, at.entry(key, v))...)
			}
		}
		if known {
			continue
		}
		if sub, ok := s.AdditionalProperties.(*jsonschema.Schema); ok {
			found = append(found, w.visit(sub, at.entry(key, v))...)
		} else if s.AdditionalProperties == false {
			found = append(found, w.unknownKey(s, at, key))
		}
	}
	return found
}

func (w walker) unknownKey(s *jsonschema.Schema, at site, key string) violation {
	f := w.outline().unknownKey(at, key, w.knownKeys(s))
	if f.Meant == "" && len(s.PatternProperties) > 0 {
		var patterns []string
		for pattern := range s.PatternProperties {
			patterns = append(patterns, patternText(pattern))
		}
		slices.Sort(patterns)
		f.Hint = "use a key that matches " + series(patterns, "or")
	}
	return f
}

func (w walker) items(s *jsonschema.Schema, at site, items []any) []violation {
	var found []violation
	for i, v := range items {
		sub, _ := s.Items.(*jsonschema.Schema)
		if tuple, ok := s.Items.([]*jsonschema.Schema); ok {
			if sub, _ = s.AdditionalItems.(*jsonschema.Schema); i < len(tuple) {
				sub = tuple[i]
			}
		}
		if sub != nil {
			item := at.item(i, v)
			for _, f := range w.visit(sub, item) {
				if f.lacks(item.path) {
					f.Hint = cmp.Or(splitItemHint(items, i, f.keys[0]), f.Hint)
				}
				found = append(found, f)
			}
		}
	}
	return found
}

// splitItemHint notices a dash too many: item i lacks a key, and a neighbour has
// that key and none of the item's own.
func splitItemHint(items []any, i int, key string) string {
	completes := func(j int) bool {
		other, _ := items[j].(map[string]any)
		own := slices.Collect(maps.Keys(items[i].(map[string]any)))
		return other[key] != nil && !slices.ContainsFunc(own, func(k string) bool { return other[k] != nil })
	}
	switch {
	case i > 0 && completes(i-1):
		return fmt.Sprintf("if it is the rest of the item before, which has %q, put a space in place of its dash", key)
	case i+1 < len(items) && completes(i+1):
		return fmt.Sprintf("if the next item, which has %q, is the rest of this one, put a space in place of that item's dash", key)
	}
	return ""
}
