package secret

import "testing"

func TestMask(t *testing.T) {
	var s Set
	for _, value := range []string{"correct-horse-battery", "7", "pass: wörd", "line one\nsecond-line"} {
		s.Add(value)
	}
	for text, want := range map[string]string{
		"nothing here":               "nothing here",
		"got correct-horse-battery!": "got (sensitive)!",
		`cut "correct-hor..."`:       `cut "(sensitive)..."`,
		"port 7, not 77":             "port (sensitive), not 77",
		`unknown key "wörd"`:         `unknown key "(sensitive)"`,
		`"line one\nsecond-line"`:    `"(sensitive)\n(sensitive)"`,
	} {
		if got := s.Mask(text); got != want {
			t.Errorf("Mask(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestShift(t *testing.T) {
	const text = "a 0123456789abcdef z"
	ranges := []Range{{2, 18}}
	masked := Replace(text, ranges)
	if got := masked[Shift(5, ranges, false):Shift(6, ranges, true)]; got != Placeholder {
		t.Errorf("a stretch inside the secret became %q", got)
	}
	if got := masked[Shift(19, ranges, false):]; got != "z" {
		t.Errorf("the text after the secret became %q", got)
	}
}
