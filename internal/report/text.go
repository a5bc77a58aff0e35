package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/userdata/userdata/diag"
	"github.com/userdata/userdata/internal/source"
)

const (
	bold   = "1"
	red    = "1;31"
	yellow = "1;33"
	cyan   = "1;36"
	dim    = "2"
)

var severityColour = map[diag.Severity]string{diag.Error: red, diag.Warning: yellow, diag.Note: cyan}

// writeText prints diagnostics for a person, each with its source line and hint.
func writeText(w io.Writer, list diag.List, opts Options) error {
	paint := func(code, text string) string {
		if !opts.Colour {
			return text
		}
		return "\x1b[" + code + "m" + text + "\x1b[0m"
	}
	var out strings.Builder
	for _, d := range list {
		if d.File != "" {
			out.WriteString(paint(bold, Visible(d.Position.String())+":") + " ")
		}
		tone := severityColour[d.Severity]
		fmt.Fprintf(&out, "%s %s %s\n", paint(tone, string(d.Severity)+":"), Visible(d.Message), paint(dim, "["+d.Rule+"]"))

		gutter := fmt.Sprintf("%5d", d.Excerpt.Line)
		margin := strings.Repeat(" ", len(gutter))
		if e := d.Excerpt; e.Line > 0 {
			indent := strings.Repeat(" ", columns(Visible(e.Text[:e.Start])))
			carets := strings.Repeat("^", max(1, columns(Visible(e.Text[e.Start:e.End]))))
			fmt.Fprintf(&out, "%s %s\n", paint(dim, gutter+" |"), Visible(e.Text))
			fmt.Fprintf(&out, "%s %s%s\n", paint(dim, margin+" |"), indent, paint(tone, carets))
		}
		for _, r := range d.Related.Slice() {
			fmt.Fprintf(&out, "%s %s\n", paint(dim, margin+" >"), Visible(r.String()+": "+r.Message))
		}
		if d.Hint != "" {
			fmt.Fprintf(&out, "%s %s\n", paint(dim, margin+" ="), Visible(d.Hint))
		}
		if opts.Remark == nil {
			continue
		}
		if remark := opts.Remark(d); remark != "" {
			fmt.Fprintf(&out, "%s %s\n", paint(dim, margin+" *"), Visible(remark))
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// Visible spells out the characters that a terminal would hide or act on.
func Visible(text string) string {
	if isPlain(text) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '\t':
			out.WriteString("    ")
		case unicode.IsGraphic(r):
			out.WriteRune(r)
		default:
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// isPlain reports whether text is all printable ASCII.
func isPlain(text string) bool { return source.SkipPlain(text) == "" && !strings.Contains(text, "\n") }

// columns returns how wide a terminal draws text.
func columns(text string) int {
	if isPlain(text) {
		return len(text)
	}
	n := 0
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.Is(unicode.Mn, r):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}
