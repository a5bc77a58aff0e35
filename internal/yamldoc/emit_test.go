package yamldoc

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/userdata/userdata/internal/source"
)

func TestEmitString(t *testing.T) {
	for text, want := range map[string]string{
		"echo é 😀": "echo é 😀", "-x": "-x", "10.0.0.1": "10.0.0.1", "": `""`, "no": `"no"`, "y": `"y"`, "0644": `"0644"`, "0o644": `"0o644"`, "1e3": `"1e3"`,
		"22:22": `"22:22"`, "02:42:00:12:34:56": `"02:42:00:12:34:56"`, "=": `"="`, "2024-13-45": `"2024-13-45"`, "a: b": `"a: b"`, `"a"`: `'"a"'`, "a\tb": `"a\tb"`,
		"a \n\t😀\n": "|\n  a \n  \t😀", "a\nb": "|-\n  a\n  b", "\n a\n": "|2\n\n   a", "a\n\n": "|+\n  a\n", "\n": "|2+\n",
		"a\r\n": `"a\r\n"`, "\x1b\n": `"\u001B\n"`, "\xff": `!!binary "/w=="`,
	} {
		if got := Emit(NewMap(source.Span{}, NewPair("k", NewString(text, source.Span{})))); got != "k: "+want+"\n" {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestEmitKeepsTidyText(t *testing.T) {
	const text = `# above
a: 1 # beside
list: # on the key
  # above an item
  - [ls, -l] # after brackets
  # above a map
  - b: |+ # on a block
      kept

    # after a block
    c: {d: no}
  - - nested
    - |-
      one line
empty: # nothing
none: []
# below
`
	if got := Emit(mustParse(t, text)); got != text {
		t.Errorf("got\n%s", got)
	}
}

func TestEmitRoundTrip(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for range 5000 {
		tree := randomTree(r, 3)
		text := Emit(tree)
		again := mustParse(t, text)
		if !Equal(tree, again) {
			t.Fatalf("%q is not the tree that was written", text)
		}
		if second := Emit(again); strings.Count(second, "#") != strings.Count(text, "#") {
			t.Fatalf("comments were lost between %q and %q", text, second)
		}
		if CanBeLiteral(tree.Str()) && strings.Contains(tree.Text, "\n") && again.Style != Literal {
			t.Fatalf("%q is not a literal block", text)
		}
	}
}
