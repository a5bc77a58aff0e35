package report

import (
	"github.com/userdata/userdata/internal/secret"
	"github.com/userdata/userdata/internal/source"
)

// MaskLines returns a function that gives a line of text by its number from 1,
// without its line break, and with secrets masked as in an excerpt.
func MaskLines(text *source.Text) func(number int) string {
	var m masker
	return func(number int) string {
		line := text.LineAt(text.Offset(number, 1))
		return secret.Replace(line.String(), m.inLine(line))
	}
}
