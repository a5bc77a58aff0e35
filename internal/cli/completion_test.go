package cli

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestCompletionOffersTheValuesThatHelpLists(t *testing.T) {
	lists := 0
	for _, c := range commands() {
		for _, o := range c.options() {
			_, list, found := strings.Cut(o.usage, o.value+": ")
			if !found || o.value == "" || o.value == "PATH" {
				continue
			}
			lists++
			want := strings.Fields(regexp.MustCompile(`\(.*?\)|,| or `).ReplaceAllString(list, " "))
			if !slices.Equal(o.choices, want) {
				t.Errorf("%s --%s completes %q, and its help lists %q", c.name, o.long, o.choices, want)
			}
		}
	}
	if lists == 0 {
		t.Error("no flag lists its values")
	}
}

func TestCompletionNeedsAKnownShell(t *testing.T) {
	for _, args := range [][]string{{"completion"}, {"completion", "csh"}} {
		var stdout, stderr strings.Builder
		status := Run(args, nil, &stdout, &stderr)
		if status != exitTrouble || stdout.Len() > 0 || !strings.Contains(stderr.String(), "bash, fish, zsh") {
			t.Errorf("%q: status %d, output %q, message %q", args, status, &stdout, &stderr)
		}
	}
}
