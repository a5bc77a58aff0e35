// Package source holds text that knows the way back to the file that the user
// edits, and the findings that point into it.
//
// A [File] is a root. A rendered template, a MIME part or the value of a YAML
// scalar is [Derived] from another text. The way back is followed only when a
// finding is reported, so clean input pays nothing for it. A stretch of text can
// be unknown before boot; see [Builder.Unknown]. [Files] reads the disk.
package source

import (
	"cmp"
	"sort"
	"strings"
	"sync/atomic"
	"unicode/utf8"
)

// Text is immutable and safe for concurrent use.
type Text struct {
	Data string

	name   string
	origin func(offset int) Span
	// container is where an encoded text lies; name then describes the text.
	container Span
	// saved is the file as it is on disk, if this text is a cleaned copy of it.
	saved *Text
	// carrier, if set, limits the text that an edit can add.
	carrier Carrier
	// unknown holds, in order, the stretches that stand for placeholders.
	unknown []stretch

	// lineStarts is nil until a line is asked for.
	lineStarts atomic.Pointer[[]int]
}

// File returns the text of a file, under the name that messages should show.
func File(name, data string) *Text { return &Text{Data: data, name: name} }

// Cleaned returns a [File] with other bytes on the same lines, such as those that
// [Clean] gives. [Span.Verbatim] leads back to the bytes on disk.
func (t *Text) Cleaned(data string) *Text {
	if data == t.Data {
		return t
	}
	return &Text{Data: data, name: t.name, saved: cmp.Or(t.saved, t)}
}

// Derived returns text that was made from another. origin gives the source of
// the byte at an offset from 0 to len(data) inclusive: the same byte where it
// was copied, or the whole expression that produced it.
func Derived(data string, origin func(offset int) Span) *Text {
	return &Text{Data: data, origin: origin}
}

// Generated returns text of which every byte is blamed on one place.
func Generated(data string, at Span) *Text {
	return Derived(data, func(int) Span { return at })
}

// Decoded returns text that lies encoded at a place. Findings in it are
// reported there, and name their line within label, such as "the decoded part".
func Decoded(data string, at Span, label string) *Text {
	return &Text{Data: data, name: label, container: at}
}

// Span returns the stretch between two byte offsets, clamped to the text.
func (t *Text) Span(start, end int) Span {
	start = min(max(start, 0), len(t.Data))
	return Span{t, start, min(max(end, start), len(t.Data))}
}

// All returns a span that points at the text as a whole, not at a line of it.
func (t *Text) All() Span { return Span{t, wholeText, wholeText} }

// LineAt returns the line that holds offset, without its line break.
func (t *Text) LineAt(offset int) Span {
	offset = min(max(offset, 0), len(t.Data))
	start := strings.LastIndexByte(t.Data[:offset], '\n') + 1
	line, _, _ := strings.Cut(t.Data[start:], "\n")
	return Span{t, start, start + len(strings.TrimSuffix(line, "\r"))}
}

// Slice returns the text between two byte offsets.
func (t *Text) Slice(start, end int) *Text {
	slice := Derived(t.Data[start:end], func(offset int) Span { return t.Span(start+offset, start+offset+1) })
	slice.unknown = t.Span(start, end).unknown()
	return slice
}

// Offset returns the byte offset of a line and a character column, both counted
// from 1. Only LF ends a line.
func (t *Text) Offset(line, column int) int {
	starts := t.lines()
	offset := starts[min(max(line, 1), len(starts))-1]
	for ; column > 1 && offset < len(t.Data) && t.Data[offset] != '\n'; column-- {
		_, size := utf8.DecodeRuneInString(t.Data[offset:])
		offset += size
	}
	return offset
}

// Line returns the number, from 1, of the line that holds offset.
func (t *Text) Line(offset int) int { return sort.SearchInts(t.lines(), offset+1) }

func (t *Text) lines() []int {
	if known := t.lineStarts.Load(); known != nil {
		return *known
	}
	starts := make([]int, 1, strings.Count(t.Data, "\n")+1)
	for start := 0; len(starts) < cap(starts); {
		start += strings.IndexByte(t.Data[start:], '\n') + 1
		starts = append(starts, start)
	}
	t.lineStarts.Store(&starts)
	return starts
}
