package provider

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/userdata/userdata/diag"
	"github.com/userdata/userdata/schema"
)

// schemaKey returns the deepest key of the cloud-config schema on a path.
func schemaKey(at string) schema.Key {
	key, _ := schema.CloudConfig().Explain("") // The top level always exists.
	for step := range strings.SplitSeq(at, ".") {
		if _, err := strconv.Atoi(step); err == nil {
			continue
		}
		i := slices.IndexFunc(key.Keys, func(k schema.Key) bool { return keyName(k) == step })
		if i < 0 {
			i = slices.IndexFunc(key.Keys, func(k schema.Key) bool { return keyName(k) == "NAME" })
		}
		if i < 0 {
			break
		}
		inner, err := schema.CloudConfig().Explain(key.Keys[i].Path)
		if err != nil {
			break
		}
		key = inner
	}
	return key
}

func keyName(k schema.Key) string { return k.Path[strings.LastIndex(k.Path, ".")+1:] }

// schemaHint says what the schema expects at key.
func schemaHint(d diag.Diagnostic, key schema.Key) string {
	switch {
	case slices.Contains(unknownKeyRules, d.Rule):
		if d.Hint != "" && !slices.ContainsFunc(words(d.Hint), func(word string) bool { return !vocabulary()[word] }) {
			return "Hint: " + d.Hint
		}
	case key.Path == "":
	case d.Rule == "schema-required":
		if names := namedKeys(d.Message, key); len(names) > 0 {
			return "It needs " + strings.Join(names, " or ") + "."
		}
	case d.Rule == "schema-enum" && len(key.Values) > 0:
		return "Choose from " + strings.Join(key.Values, ", ") + "."
	case d.Rule == "schema-type" && key.Type != "":
		return key.Path + " takes " + key.Type + "."
	case d.Rule == "deprecated" && key.Instead != "":
		return "It is replaced by " + key.Instead + "."
	case d.Rule == "release" && key.Since != "":
		return key.Path + " needs cloud-init " + key.Since + "."
	}
	return ""
}

// namedKeys returns those of the keys inside parent that text quotes.
func namedKeys(text string, parent schema.Key) (names []string) {
	for _, k := range parent.Keys {
		if name := strconv.Quote(keyName(k)); strings.Contains(text, name) {
			names = append(names, name)
		}
	}
	return names
}

// unknownKeyRules have hints that name the key meant, or where a key belongs.
// Such a hint is shown only if all its words are in the vocabulary.
var unknownKeyRules = []string{"schema-unknown-key", "autoinstall-unknown-key", "manifest-unknown-key"}

// vocabulary holds the keys of the built-in schemas and the words that join them.
var vocabulary = sync.OnceValue(func() map[string]bool {
	const joining = `did you mean it is a an each item items entry of in at the top level directly under belongs
		which use or does not go with other key keys here remove change them cloud-config`
	known := map[string]bool{}
	for _, word := range words(joining + " " + string(schema.Manifest())) {
		known[word] = true
	}
	var add func(s *schema.Schema, path string)
	add = func(s *schema.Schema, path string) {
		parent, _ := s.Explain(path) // Without an answer there are no keys to add.
		for _, key := range parent.Keys {
			known[keyName(key)] = true
			add(s, key.Path)
		}
	}
	for _, s := range []*schema.Schema{schema.CloudConfig(), schema.Autoinstall(), schema.NetworkV1(), schema.NetworkV2()} {
		add(s, "")
	}
	return known
})

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n\"?,.;:[]", r) })
}
