package secret

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Range is a stretch of text to mask, in bytes.
type Range struct{ Start, End int }

// Join sorts ranges of text, widens them to whole characters and merges those
// that touch.
func Join(text string, ranges []Range) []Range {
	slices.SortFunc(ranges, func(a, b Range) int { return cmp.Compare(a.Start, b.Start) })
	var joined []Range
	for _, r := range ranges {
		for r.Start > 0 && !utf8.RuneStart(text[r.Start]) {
			r.Start--
		}
		for r.End < len(text) && !utf8.RuneStart(text[r.End]) {
			r.End++
		}
		if last := len(joined) - 1; last >= 0 && r.Start <= joined[last].End {
			joined[last].End = max(joined[last].End, r.End)
		} else {
			joined = append(joined, r)
		}
	}
	return joined
}

// Replace puts [Placeholder] in place of each range, as [Join] returns them.
func Replace(text string, ranges []Range) string {
	if len(ranges) == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for _, r := range ranges {
		out.WriteString(text[done:r.Start])
		out.WriteString(Placeholder)
		done = r.End
	}
	return out.String() + text[done:]
}

// Shift returns where an offset lies once [Replace] has masked ranges. An offset
// inside a range moves to the start of its placeholder, or with up set to its end.
func Shift(offset int, ranges []Range, up bool) int {
	moved := offset
	for _, r := range ranges {
		switch {
		case offset >= r.End:
			moved += len(Placeholder) - (r.End - r.Start)
		case offset > r.Start && up:
			moved += len(Placeholder) - (offset - r.Start)
		case offset > r.Start:
			moved -= offset - r.Start
		}
	}
	return moved
}
