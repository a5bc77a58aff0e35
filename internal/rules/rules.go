// Package rules describes every rule that a diagnostic can name, for `explain`,
// `--ignore`, SARIF and docs/rules.md.
//
// Each file in catalog is a topic. Its first line is the title, and each rule is:
//
//	== rule-name
//	One sentence. Then the rest of the explanation.
//	$ userdata validate user-data
//	-- user-data --
//	the files of an example that breaks the rule
//
// The command may be left out if it is that one, or if the first file is
// userdata.yaml and it is `userdata build`. A file whose name ends in " (escaped)"
// holds one Go string, for bytes that cannot be shown.
package rules

import (
	"embed"
	"slices"
	"strings"
	"sync"
)

//go:embed catalog/*.txt
var catalog embed.FS

// Rule is one check.
type Rule struct {
	Name, Topic string
	// Explanation is one paragraph, with Markdown's backquotes.
	Explanation string
	// Command run on Files shows the rule at work.
	Command string
	Files   []File
}

// File is a file of an example.
type File struct{ Name, Content string }

// Summary returns the first sentence of the explanation.
func (r Rule) Summary() string {
	sentence, _, _ := strings.Cut(strings.ReplaceAll(r.Explanation, "\n", " "), ". ")
	return strings.TrimSuffix(sentence, ".")
}

// All returns the rules, topic by topic.
var All = sync.OnceValue(func() []Rule {
	var all []Rule
	topics, _ := catalog.ReadDir("catalog") // Embedded files are always readable.
	for _, topic := range topics {
		text, _ := catalog.ReadFile("catalog/" + topic.Name())
		sections := strings.Split(string(text), "\n== ")
		for _, section := range sections[1:] {
			all = append(all, parseRule(strings.TrimSpace(sections[0]), section))
		}
	}
	return all
})

func parseRule(topic, section string) Rule {
	pieces := strings.Split(strings.TrimRight(section, "\n"), "\n-- ")
	rule := Rule{Topic: topic}
	for _, piece := range pieces[1:] {
		name, content, _ := strings.Cut(piece+"\n", " --\n")
		rule.Files = append(rule.Files, File{name, content})
	}
	head, command, given := strings.Cut(pieces[0], "\n$ ")
	rule.Name, rule.Explanation, _ = strings.Cut(head, "\n")
	switch {
	case given:
		rule.Command = command
	case len(rule.Files) > 0 && rule.Files[0].Name == "userdata.yaml":
		rule.Command = "userdata build"
	default:
		rule.Command = "userdata validate user-data"
	}
	return rule
}

// Find returns the rule with a name.
func Find(name string) (Rule, bool) {
	i := slices.IndexFunc(All(), func(r Rule) bool { return r.Name == name })
	if i < 0 {
		return Rule{}, false
	}
	return All()[i], true
}

// Names returns the name of every rule.
func Names() []string {
	var names []string
	for _, r := range All() {
		names = append(names, r.Name)
	}
	return names
}
