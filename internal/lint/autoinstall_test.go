package lint_test

import (
	"testing"

	"github.com/userdata/userdata/internal/lint"
	"github.com/userdata/userdata/internal/source"
	"github.com/userdata/userdata/internal/yamldoc"
)

func TestIsAutoinstall(t *testing.T) {
	for text, want := range map[string]bool{
		"autoinstall: {version: 1}":    true,
		"{version: 1, identity: {}}":   true,
		"late-commands: [ls]":          true,
		"{version: 1, config: []}":     false,
		"{packages: [vim], locale: C}": false,
		"[identity]":                   false,
	} {
		root, _ := yamldoc.Parse(source.File("case", text))
		if got := lint.IsAutoinstall(root); got != want {
			t.Errorf("%s: got %t", text, got)
		}
	}
}
