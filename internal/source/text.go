// Package source holds text that knows the way back to the file that the user
// edits, and the findings that point into it.
//
// A [File] is a root. A rendered template, a MIME part or the value of a YAML
// scalar is [Derived] from another text. The way back is followed only when a
// finding is reported, so clean input pays nothing for it.
package source

import (
	"sort"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/userdata/userdata/diag"
)

// Text is immutable and safe for concurrent use.
type Text struct {
	Data string

	name   string
	origin func(offset int) Span
	// container is where an encoded text lies; name then describes the text.
	container Span

	indexOnce  sync.Once
	lineStarts []int
}

// File returns the text of a file, under the name that messages should show.
func File(name, data string) *Text { return &Text{Data: data, name: name} }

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
	return Derived(t.Data[start:end], func(offset int) Span { return t.Span(start+offset, start+offset+1) })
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
	t.indexOnce.Do(func() {
		t.lineStarts = make([]int, 1, strings.Count(t.Data, "\n")+1)
		for i := range len(t.Data) {
			if t.Data[i] == '\n' {
				t.lineStarts = append(t.lineStarts, i+1)
			}
		}
	})
	return t.lineStarts
}

const wholeText = -1

// Span is a stretch of a text, in bytes. The zero Span is nowhere.
type Span struct {
	Text       *Text
	Start, End int
}

// IsZero reports whether the span is nowhere.
func (s Span) IsZero() bool { return s.Text == nil }

// HasLine reports whether the span is neither nowhere nor a text as a whole.
func (s Span) HasLine() bool { return s.Text != nil && s.Start != wholeText }

// String returns the text that the span covers.
func (s Span) String() string {
	if !s.HasLine() {
		return ""
	}
	return s.Text.Data[s.Start:s.End]
}

// Resolve follows the span back to a [File] or to [Decoded] text.
func (s Span) Resolve() Span {
	for s.Text != nil && s.Text.origin != nil {
		first := s.Text.origin(max(s.Start, 0))
		if s.End > s.Start+1 && first.HasLine() {
			if last := s.Text.origin(s.End - 1); last.Text == first.Text && last.End > first.End {
				first.End = last.End
			}
		}
		s = first
	}
	return s
}

// Encoded describes the [Decoded] text that the span resolves to, or returns "".
func (s Span) Encoded() string {
	if s = s.Resolve(); s.IsZero() || s.Text.container.IsZero() {
		return ""
	}
	return s.Text.name
}

// Position returns where the span starts in the user's file.
func (s Span) Position() diag.Position {
	s = s.Resolve()
	switch {
	case s.IsZero():
		return diag.Position{}
	case !s.Text.container.IsZero():
		return s.Text.container.Position()
	case !s.HasLine():
		return diag.Position{File: s.Text.name}
	}
	before := s.Text.Data[s.Text.LineAt(s.Start).Start:s.Start]
	return diag.Position{File: s.Text.name, Line: s.Text.Line(s.Start), Column: utf8.RuneCountInString(before) + 1}
}

// Container returns where the [Decoded] text that the span resolves to lies, and
// the zero Span for a span in a file.
func (s Span) Container() Span {
	if s = s.Resolve(); s.IsZero() {
		return Span{}
	}
	return s.Text.container
}
