package words

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestSearchesAgreeWithTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(longest int) string {
		text := make([]byte, random.IntN(longest))
		for i := range text {
			text[i] = "eeee k:Z"[random.IntN(8)]
		}
		return string(text)
	}
	for range 20_000 {
		text, word := draw(600), draw(8)
		if got := Holds(text, word); got != strings.Contains(text, word) {
			t.Fatalf("Holds(%q, %q) gave %v", text, word, got)
		}
		if got := Mentions(text, "a", "ab", word, "abc", "kka", "eeeea"); got != strings.Contains(text, word) {
			t.Fatalf("Mentions(%q, %q) gave %v", text, word, got)
		}
		if got := HasByte(word, "Z:"); got != strings.ContainsAny(word, "Z:") {
			t.Fatalf("HasByte(%q) gave %v", word, got)
		}
	}
}

func TestIsOneOf(t *testing.T) {
	const choices = "apt-get apt dnf\n\tyum"
	for word, want := range map[string]bool{
		"apt-get": true, "apt": true, "dnf": true, "yum": true, "": false, "get": false, "yu": false, "apt dnf": false, "m": false,
	} {
		if IsOneOf(word, choices) != want {
			t.Errorf("%q gave %v", word, !want)
		}
	}
}
