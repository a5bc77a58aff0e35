package yamldoc

import (
	"sort"
	"strings"

	"gopkg.in/yaml.v3"
)

// blankLine stands for a blank line among the comments of a tree that is read as
// written. No comment can hold it.
const blankLine = "\x00"

// blankAbove returns blankLine if the tree is read as written, and what starts at
// an offset is the first thing below a blank line.
func (p *parser) blankAbove(offset int) string {
	if !p.asWritten {
		return ""
	}
	above, first := strings.CutSuffix(strings.TrimRight(p.text.Data[:offset], " -"), "\n")
	if !first || len(above) < p.blanksFrom {
		return ""
	}
	p.blanksFrom = len(above) + 1
	if above = strings.TrimRight(above, " \r"); above != "" && !strings.HasSuffix(above, "\n") {
		return ""
	}
	// A line of spaces may be the last text of a block.
	i := sort.Search(len(p.tokens), func(i int) bool { return p.tokens[i].end > len(above) })
	if i < len(p.tokens) && p.tokens[i].start < len(above) {
		return ""
	}
	return blankLine
}

// blankAboveEntry is blankAbove for a key or an item, with its anchor and tag.
func (p *parser) blankAboveEntry(y *yaml.Node) string {
	if !p.asWritten {
		return ""
	}
	offset := p.start(y).start
	if i := p.find(y.Line, y.Column); i < len(p.tokens) {
		offset = min(offset, p.tokens[i].start)
	}
	return p.blankAbove(offset)
}

// keepTag notes a standard tag without applying it. A scalar becomes its text.
func keepTag(n *Node, tag *token) {
	if n.Tag = tag.text; n.Tag != "!" {
		n.Tag = "!!" + strings.TrimPrefix(tag.text, standardTags)
	}
	if n.IsScalar() {
		n.Kind = String
	}
}
