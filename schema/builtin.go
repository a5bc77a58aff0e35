package schema

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/userdata/userdata/internal/parallel"
)

//go:embed cloudconfig/*.json autoinstall/*.json networkv1/*.json networkv2/*.json
var builtInFiles embed.FS

// folder is a built-in schema: draft-7 files, a topic each, whose properties
// together are the top-level keys. A $ref names a definition in its own file.
type folder struct {
	topics   []topic
	searches atomic.Int64
	keys     sync.Map // top-level key to func() *compiled
}

type topic struct {
	data  []byte
	split func() sections
}

type sections struct {
	Definitions, Properties map[string]json.RawMessage
}

func builtIn(dir string) *Schema {
	f := &folder{}
	for _, file := range must(builtInFiles.ReadDir(dir)) {
		data := must(builtInFiles.ReadFile(dir + "/" + file.Name()))
		f.topics = append(f.topics, topic{data, sync.OnceValue(func() sections {
			var s sections
			return must(s, json.Unmarshal(data, &s))
		})})
	}
	return &Schema{folder: f, outline: sync.OnceValue(func() outline {
		docs := make([]object, len(f.topics))
		for i, t := range f.topics {
			docs[i] = must(decode(t.data))
		}
		return newOutline(docs...)
	})}
}

// key returns the schema of a top-level key, or nil if there is no such key.
func (f *folder) key(name string) *compiled {
	get, ok := f.keys.Load(name)
	if !ok {
		s, found := f.find(name)
		if !found {
			return nil
		}
		get, _ = f.keys.LoadOrStore(name, sync.OnceValue(func() *compiled { return s.compile(name) }))
	}
	return get.(func() *compiled)()
}

// prepare compiles, on all cores, those of a document's keys that are new. For one
// small file that is most of the work.
func (f *folder) prepare(entries map[string]any) {
	var cold []string
	for name := range entries {
		if _, ok := f.keys.Load(name); !ok {
			cold = append(cold, name)
		}
	}
	if len(cold) > 1 {
		_ = parallel.Each(context.Background(), len(cold), func(i int) error { // Nothing fails.
			f.key(cold[i])
			return nil
		})
	}
}

// find parses only the files that have the name before a colon. The search
// leaves out the opening quote, which is too common to scan for quickly.
func (f *folder) find(name string) (sections, bool) {
	// Searching the text saves decoding it, but not for a great many names.
	const fewNames = 200
	mention, many := []byte(name+`":`), f.searches.Add(1) > fewNames
	for _, t := range f.topics {
		if (many || bytes.Contains(t.data, mention)) && t.split().Properties[name] != nil {
			return t.split(), true
		}
	}
	return sections{}, false
}

// compile compiles one property with just the definitions that it needs.
func (s sections) compile(key string) *compiled {
	definitions := object{}
	var load func(data []byte) object
	load = func(data []byte) object {
		doc := must(decode(data))
		eachSchema(doc, func(sub object) {
			ref, _ := sub["$ref"].(string)
			name, ok := strings.CutPrefix(ref, "#/definitions/")
			if _, seen := definitions[name]; ok && !seen {
				definitions[name] = nil // a definition may refer to itself
				definitions[name] = load(s.Definitions[name])
			}
		})
		return doc
	}
	doc := load(s.Properties[key])
	doc["definitions"] = definitions
	return must(compile(doc, jsonschema.Draft7))
}

// must is for the embedded files, which no input can break.
func must[T any](v T, err error) T {
	if err != nil {
		panic(fmt.Sprintf("built-in schema: %v", err))
	}
	return v
}
