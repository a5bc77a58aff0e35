package schema

import (
	"encoding/json"
	"testing"
	"time"
)

func TestRememberedValuesDoNotHideProblems(t *testing.T) {
	old, err := ParseTarget("22.4")
	if err != nil {
		t.Fatal(err)
	}
	s := builtIn("cloudconfig")
	file := map[string]any{"path": "/a", "source": map[string]any{"uri": "https://example.org"}}
	// Each clean document is followed by one that a careless memory would take for it.
	for i, c := range []struct {
		schema *Schema
		key    string
		value  any
		clean  bool
	}{
		{s, "hostname", "1", true}, {s, "hostname", json.Number("1"), false},
		{s, "runcmd", []any{"a"}, true}, {s, "runcmd", []any{}, false}, {s, "runcmd", []any{"a", true}, false},
		{s, "ntp", map[string]any{"servers": []any{"a"}}, true}, {s, "ntp", map[string]any{"servers": []any{"a", "a"}}, false},
		{s, "power_state", map[string]any{"mode": "halt"}, true}, {s, "power_state", map[string]any{"mode": "nap"}, false},
		{s, "final_message", "a", true}, {s, "final_message", time.Time{}, false},
		{s, "swap", map[string]any{"size": "1G"}, true}, {s, "swap", map[string]any{"size": "big"}, false},
		{s, "write_files", []any{file}, true}, {s.For(old), "write_files", []any{file}, false},
	} {
		if problems := c.schema.Check(map[string]any{c.key: c.value}); (len(problems) == 0) != c.clean {
			t.Errorf("case %d: got %v", i, problems)
		}
	}
}
