package yamldoc

import (
	"math/rand/v2"
	"testing"

	"github.com/userdata/userdata/internal/source"
)

func TestFormatKeepsMeaningAndSettles(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	changed := 0
	for i := range 10_000 {
		text := randomDocument(r)
		if i%20 == 0 {
			text = Emit(randomTree(r, 3))
		}
		before, _ := parse(text)
		if before == nil {
			continue
		}
		options := FormatOptions{ASCII: i%3 == 0}
		once := Format(source.File("", text), options)
		if after, _ := parse(once); !Equal(before, after) {
			t.Errorf("%q\nchanges meaning as %q", text, once)
		} else if twice := Format(source.File("", once), options); twice != once {
			t.Errorf("%q\ngives %q\nand then %q", text, once, twice)
		}
		if once != text {
			changed++
		}
	}
	if changed < 200 {
		t.Errorf("only %d documents changed", changed)
	}
}
