package schema

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/userdata/userdata/internal/memo"
)

const dialectName = "cloud-init"

// dialect extends a compiled schema with Python's types and the annotations.
type dialect struct {
	// typed is set by any type keyword, and fractional if that allows "number".
	typed, fractional bool
	// shapeOnly is set if the schema has none but the shapeKeywords.
	shapeOnly bool
	// keysOnly is set if its one keyword is "required".
	keysOnly bool
	// sentence is the description as it is written, and description as a hint.
	sentence, description string
	deprecated            bool
	// deprecatedIn is a release and instead a hint. Either may be empty.
	deprecatedIn, instead string
	// since is the first release that honours the key or form, if some do not,
	// and before is what to write for those. Either may be empty.
	since, before string
	notes         []bootNote
}

// shapeKeywords are those that the walker can judge without jsonschema. One that
// is missing here costs only time.
var shapeKeywords = strings.Fields(`type enum required minItems maxItems items properties patternProperties additionalProperties
	allOf anyOf oneOf definitions description rejected`)

var noDialect dialect

// dialectOf is for reading, and is never nil.
func dialectOf(s *jsonschema.Schema) *dialect {
	d, _ := s.Extensions[dialectName].(*dialect)
	return cmp.Or(d, &noDialect)
}

type dialectCompiler struct{}

func (dialectCompiler) Compile(_ jsonschema.CompilerContext, s object) (jsonschema.ExtSchema, error) {
	text := func(keyword string) string {
		t, _ := s[keyword].(string)
		return t
	}
	types, _ := s["type"].([]any)
	d := &dialect{
		typed:       s["type"] != nil,
		fractional:  text("type") == "number" || slices.Contains(types, "number"),
		description: prose(text("description")),
		sentence:    text("description"),
		keysOnly:    len(s) == 1 && s["required"] != nil,
		since:       text("since"),
		before:      text("before"),
	}
	if notes := s["rejected"]; notes != nil {
		_ = json.Unmarshal(must(json.Marshal(notes)), &d.notes) // Another file may mean something else by the word.
	}
	d.shapeOnly = true
	for keyword := range s {
		d.shapeOnly = d.shapeOnly && slices.Contains(shapeKeywords, keyword)
	}
	if release := text("deprecated"); release != "" { // built in
		d.deprecated, d.deprecatedIn = true, release
		if instead := text("instead"); instead != "" {
			d.instead = "use " + instead
		}
	}
	// Official files mark a deprecated form of a value as changed.
	for _, mark := range []string{"changed", "deprecated"} {
		if s[mark] == true {
			d.deprecated, d.deprecatedIn, d.instead = true, text(mark+"_version"), prose(text(mark+"_description"))
			if d.instead == "" && d.deprecatedIn == "" { // before 23.1
				d.instead = d.description
			}
		}
	}
	return d, nil
}

// prose turns a sentence of reStructuredText into a hint.
func prose(s string) string {
	s = strings.ReplaceAll(strings.ReplaceAll(s, "``", ""), "**", "")
	s = strings.TrimSuffix(strings.TrimSpace(s), ".")
	if len(s) > 1 && 'A' <= s[0] && s[0] <= 'Z' && (s[1] == ' ' || 'a' <= s[1] && s[1] <= 'z') {
		return strings.ToLower(s[:1]) + s[1:]
	}
	return s
}

// Validate rejects the values that pass the type keyword in JSON but not in
// Python. jsonschema calls it only after its own type check has passed.
func (d *dialect) Validate(ctx jsonschema.ValidationContext, v any) error {
	if k := kindOf(v); d.typed && (k == kindForeign || k == "number" && !d.fractional) {
		return ctx.Error("type", "wrong type")
	}
	return nil
}

// pythonEnd is what $ means in Python: it matches before a final line break too.
const pythonEnd = `\n?$`

// patternText gives an adapted pattern as a reader expects it.
func patternText(re *regexp.Regexp) string { return strings.Replace(re.String(), pythonEnd, "$", 1) }

// adaptPatterns gives a final $ its meaning in Python.
func adaptPatterns(s object) {
	adapt := func(pattern string) string {
		if body, anchored := strings.CutSuffix(pattern, "$"); anchored && !strings.HasSuffix(body, `\`) {
			return body + pythonEnd
		}
		return pattern
	}
	if pattern, ok := s["pattern"].(string); ok {
		s["pattern"] = adapt(pattern)
	}
	if named, ok := s["patternProperties"].(object); ok {
		adapted := object{}
		for pattern, sub := range named {
			adapted[adapt(pattern)] = sub
		}
		s["patternProperties"] = adapted
	}
}

var weekDate = memo.Regexp(`^(\d{4})(?:-W(\d\d)(?:-[1-7])?|W(\d\d)[1-7]?)$`)

// isDate accepts what Python 3.11's date.fromisoformat does: 2030-01-31 and the
// week date 2030-W05-4, each with or without its hyphens.
func isDate(v any) bool {
	s, ok := v.(string)
	if !ok || strings.HasPrefix(s, standIn) {
		return true
	}
	if m := weekDate().FindStringSubmatch(s); m != nil {
		year, _ := strconv.Atoi(m[1])
		week, _ := strconv.Atoi(m[2] + m[3])
		_, weeks := time.Date(year, time.December, 28, 0, 0, 0, 0, time.UTC).ISOWeek() // That day is in the last week.
		return year > 0 && 1 <= week && week <= weeks
	}
	return slices.ContainsFunc([]string{time.DateOnly, "20060102"}, func(layout string) bool {
		day, err := time.Parse(layout, s)
		return err == nil && day.Year() > 0
	})
}
