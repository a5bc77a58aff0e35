package fix

import (
	"fmt"
	"slices"
	"strings"

	"github.com/userdata/userdata/internal/manifest"
	"github.com/userdata/userdata/internal/secret"
	"github.com/userdata/userdata/internal/source"
)

// Patch is a unified diff.
type Patch struct {
	Text string
	// Bare is set if a hunk has no context, because a secret follows it.
	// Git then needs --unidiff-zero.
	Bare bool
	// Masked is set if a line that changes has a secret. That could not be applied, and
	// nor may half a fix, so all of the text is a comment, which Git and patch pass over.
	Masked bool
}

// A change puts the new lines from c to d in place of the old ones from a to b.
type change struct{ a, b, c, d int }

// Patch returns the file's changes under a path with slashes.
func (f File) Patch(path string, showSecrets bool) Patch {
	const fullContext = 3
	old, fixed := linesOf(f.Old, showSecrets), linesOf(f.New, showSecrets)
	var p Patch
	var out strings.Builder
	write := func(op string, lines []line) {
		for _, l := range lines {
			p.Masked = p.Masked || l.isSecret
			if out.WriteString(op + l.text); !strings.HasSuffix(l.text, "\n") {
				out.WriteString("\n\\ No newline at end of file\n")
			}
		}
	}
	fmt.Fprintf(&out, "--- %s\n+++ %s\n", quoteName("a/"+path), quoteName("b/"+path))
	for changes, shown := f.changes(len(old)), 0; len(changes) > 0; {
		n := 1
		for ; n < len(changes); n++ {
			if gap := old[changes[n-1].b:changes[n].a]; len(gap) > 2*fullContext || slices.ContainsFunc(gap, isSecret) {
				break
			}
		}
		first, last := changes[0], changes[n-1]
		after := old[last.b:min(last.b+fullContext, len(old))]
		before := old[max(first.a-fullContext, shown):first.a]
		if at := slices.IndexFunc(after, isSecret); at >= 0 {
			// patch takes a hunk with less context after than before for the end of the file.
			after, before, p.Bare = after[:at], before[max(len(before)-at, 0):], p.Bare || at == 0
		}
		for slices.ContainsFunc(before, isSecret) {
			before = before[1:]
		}
		fmt.Fprintf(&out, "@@ -%s +%s @@\n", lineRange(first.a-len(before), last.b+len(after)), lineRange(first.c-len(before), last.d+len(after)))
		shown = first.a - len(before)
		for _, c := range changes[:n] {
			write(" ", old[shown:c.a])
			write("-", old[c.a:c.b])
			write("+", fixed[c.c:c.d])
			shown = c.b
		}
		write(" ", after)
		changes, shown = changes[n:], shown+len(after)
	}
	if p.Text = out.String(); p.Masked {
		p.Text = "# " + strings.ReplaceAll(strings.TrimSuffix(p.Text, "\n"), "\n", "\n# ") + "\n"
	}
	return p
}

// changes follows the edits. A general differ may take in lines that only lie between two of them.
func (f File) changes(oldLines int) (changes []change) {
	a, c := 0, 0
	for d, b := range append(slices.Clip(f.origins), oldLines) {
		if b == changedLine {
			continue
		}
		if a < b || c < d {
			changes = append(changes, change{a, b, c, d})
		}
		a, c = b+1, d+1
	}
	return changes
}

// changedLine is the origin of a line that an edit has made or touched.
const changedLine = -1

// trace returns, for each line of the draft, its index in the file as it was read.
// origins says the same of the text that the draft was made from, or is nil if that is the file.
func (d *draft) trace(from *source.Text, origins []int) (traced []int) {
	offset, taken := 0, 0
	for text := range strings.Lines(d.text.Data) {
		number := from.Line(d.back(offset))
		rest, origin := from.Data[from.Offset(number, 1):], changedLine
		if number > taken && (rest == text || strings.HasSuffix(text, "\n") && strings.HasPrefix(rest, text)) {
			if taken, origin = number, number-1; origins != nil {
				origin = origins[origin]
			}
		}
		traced, offset = append(traced, origin), offset+len(text)
	}
	return traced
}

// A line has its line end, and its secrets masked.
type line struct {
	text     string
	isSecret bool
}

func isSecret(l line) bool { return l.isSecret }

func linesOf(data string, showSecrets bool) (lines []line) {
	if showSecrets {
		for text := range strings.Lines(data) {
			lines = append(lines, line{text: text})
		}
		return lines
	}
	masker, offset := (&secret.Masker{Declared: manifest.WrittenSecrets(source.File("", data))}).Read(data), 0
	for text := range strings.Lines(data) {
		_, secrets := masker.InLine(offset)
		lines, offset = append(lines, line{secret.Replace(text, secrets), len(secrets) > 0}), offset+len(text)
	}
	return lines
}

// lineRange numbers lines from 1, but an empty range by the line before it.
func lineRange(from, to int) string { return fmt.Sprintf("%d,%d", min(from+1, to), to-from) }

// quoteName spells a file's name as Git and patch read it.
func quoteName(name string) string {
	var quoted strings.Builder
	for _, b := range []byte(name) {
		if b < ' ' || b == 0x7f || b == '"' || b == '\\' {
			fmt.Fprintf(&quoted, `\%03o`, b)
		} else {
			quoted.WriteByte(b)
		}
	}
	switch {
	case quoted.String() != name:
		return `"` + quoted.String() + `"`
	case strings.Contains(name, " "):
		return name + "\t"
	}
	return name
}
