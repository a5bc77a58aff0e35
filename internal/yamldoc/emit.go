package yamldoc

import (
	"encoding/base64"
	"strings"
)

const (
	indentStep = 2
	// maxFlowWidth is the longest list or map that stays on one line.
	maxFlowWidth = 100
	// maxKeyLength is how far a reader looks for the colon after a key.
	maxKeyLength = 1024
	base64Width  = 76
)

// Emit writes a tree as a block-style document that ends in a line break, with
// its comments. Aliases are written out in full, and tags not at all.
func Emit(n *Node) string {
	var e emitter
	e.Grow(roughSize(n))
	e.comments(n.trivia().Head, 0)
	if isBlock(n) {
		e.comments(n.trivia().Line, 0)
		e.collection(n, 0, false)
	} else {
		e.leaf(n, "", indentStep, n.trivia().Line)
	}
	e.comments(n.trivia().Foot, 0)
	return e.String()
}

// roughSize is usually enough room to write a value.
func roughSize(n *Node) int {
	const punctuation = 8
	if n == nil {
		return punctuation
	}
	size := len(n.Text) + len(n.Text)/8 + punctuation
	for _, item := range n.Items {
		size += roughSize(item)
	}
	for _, p := range n.Pairs {
		size += roughSize(p.Key) + roughSize(p.Value)
	}
	return size
}

type emitter struct{ strings.Builder }

func (e *emitter) pad(indent int) {
	for range indent {
		e.WriteByte(' ')
	}
}

// collection writes entries at indent. If started, the first line is already
// written up to there.
func (e *emitter) collection(n *Node, indent int, started bool) {
	begin := func(head string) {
		if !started {
			e.comments(head, indent)
			e.pad(indent)
		}
		started = false
	}
	for _, item := range n.Items {
		notes := item.trivia()
		if !isBlock(item) {
			begin(notes.Head)
			e.WriteByte('-')
			e.leaf(item, " ", indent+indentStep, notes.Line)
		} else {
			begin(itemHead(item))
			e.WriteString("- ")
			e.collection(item, indent+indentStep, true)
		}
		e.comments(notes.Foot, indent)
	}
	for _, p := range n.Pairs {
		begin(pairHead(p))
		key := inline(p.Key, false)
		if key == "" {
			key = "null"
		} else if len(key) >= maxKeyLength {
			key = "? " + key + "\n" + strings.Repeat(" ", indent)
		}
		e.WriteString(key)
		e.WriteByte(':')
		beside := joinComments(p.Key.trivia().Line, p.Value.trivia().Line)
		if isBlock(p.Value) {
			e.endLine(beside)
			e.collection(p.Value, indent+indentStep, false)
		} else {
			e.leaf(p.Value, " ", indent+indentStep, beside)
		}
		e.comments(joinComments(p.Value.trivia().Foot, p.Key.trivia().Foot), indent)
	}
}

func pairHead(p Pair) string { return joinComments(p.Key.trivia().Head, p.Value.trivia().Head) }

// itemHead gathers the comments above everything that starts on an item's line.
func itemHead(n *Node) string {
	notes := n.trivia()
	switch {
	case !isBlock(n):
		return notes.Head
	case n.Kind == List:
		return joinComments(joinComments(notes.Head, notes.Line), itemHead(n.Items[0]))
	}
	return joinComments(joinComments(notes.Head, notes.Line), pairHead(n.Pairs[0]))
}

// leaf writes a value that has no entries on lines of their own, after gap.
func (e *emitter) leaf(n *Node, gap string, indent int, comment string) {
	switch {
	case n.Is(String) && (n.Style == Literal || strings.Contains(n.Text, "\n")) && CanBeLiteral(n.Text):
		e.WriteString(gap + literalHeader(n.Text))
		e.endLine(comment)
		for line := range strings.SplitSeq(strings.TrimSuffix(n.Text, "\n"), "\n") {
			e.line(line, indent)
		}
	case n.Is(Binary) && base64.StdEncoding.EncodedLen(len(n.Text)) > base64Width:
		e.WriteString(gap + "!!binary |")
		e.endLine(comment)
		for rest := base64.StdEncoding.EncodeToString([]byte(n.Text)); rest != ""; {
			width := min(base64Width, len(rest))
			e.line(rest[:width], indent)
			rest = rest[width:]
		}
	default:
		if text := inline(n, false); text != "" {
			e.WriteString(gap)
			e.WriteString(text)
		} else if gap == "" {
			e.WriteString("null")
		}
		e.endLine(comment)
	}
}

func literalHeader(s string) string {
	header := "|"
	if body := strings.TrimLeft(s, "\n"); body == "" || body[0] == ' ' || body[0] == '\t' {
		header = "|2"
	}
	switch {
	case !strings.HasSuffix(s, "\n"):
		return header + "-"
	case s == "\n" || strings.HasSuffix(s, "\n\n"):
		return header + "+"
	}
	return header
}

func (e *emitter) line(text string, indent int) {
	if text != "" {
		e.pad(indent)
		e.WriteString(text)
	}
	e.WriteByte('\n')
}

func (e *emitter) endLine(comment string) {
	for _, line := range commentLines(comment) {
		e.WriteString(" " + line)
	}
	e.WriteByte('\n')
}

// comments writes no blank line, which a "|+" block above would take as its own.
func (e *emitter) comments(text string, indent int) {
	for _, line := range commentLines(text) {
		e.line(line, indent)
	}
}

// isBlock reports whether n is written as entries on lines of their own.
func isBlock(n *Node) bool {
	count := len(n.List()) + len(n.Map())
	if count == 0 {
		return false
	}
	if n.Style != Flow || count > maxFlowWidth {
		return true
	}
	fits := func(n *Node) bool {
		return n.IsScalar() && n.Style != Literal && !n.trivia().hasComments() &&
			len(n.Text) < maxFlowWidth && !strings.Contains(n.Text, "\n")
	}
	for _, item := range n.Items {
		if !fits(item) {
			return true
		}
	}
	for _, p := range n.Pairs {
		if !fits(p.Key) || !fits(p.Value) {
			return true
		}
	}
	return len(inline(n, false)) > maxFlowWidth
}

// inline spells a value on one line. Outside brackets a null may be empty.
func inline(n *Node, inFlow bool) string {
	if n == nil {
		return "null"
	}
	var parts []string
	switch n.Kind {
	case List:
		for _, item := range n.Items {
			parts = append(parts, inline(item, true))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case Map:
		for _, p := range n.Pairs {
			parts = append(parts, inline(p.Key, true)+": "+inline(p.Value, true))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case String:
		if text, ok := quote(n.Text, inFlow); ok {
			return text
		}
		fallthrough
	case Binary:
		return `!!binary "` + base64.StdEncoding.EncodeToString([]byte(n.Text)) + `"`
	case Null:
		if n.Text == "" && (inFlow || n.Style != Plain) {
			return "null"
		}
	}
	return n.Text
}
