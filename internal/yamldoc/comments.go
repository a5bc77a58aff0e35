package yamldoc

import (
	"strings"

	"gopkg.in/yaml.v3"
)

// takeComments returns the comments before an offset that no node has yet.
func (p *parser) takeComments(offset int) string {
	var lines []string
	for len(p.comments) > 0 && p.comments[0].start < offset {
		if !p.comments[0].beside && p.blankAbove(p.comments[0].start) != "" {
			lines = append(lines, blankLine)
		}
		lines = append(lines, strings.TrimRight(p.text.Data[p.comments[0].start:p.comments[0].end], " \t"))
		p.comments = p.comments[1:]
	}
	return strings.Join(lines, "\n")
}

// commentsAbove takes the comments that come before a key or an item.
func (p *parser) commentsAbove(y *yaml.Node) string {
	if len(p.comments) == 0 {
		return p.blankAboveEntry(y)
	}
	return joinComments(p.takeComments(p.start(y).start), p.blankAboveEntry(y))
}

// commentBeside takes the comment that ends the line of a node just read, unless
// another value stands between them.
func (p *parser) commentBeside(y *yaml.Node) string {
	if len(p.comments) == 0 || !p.comments[0].beside || y.Kind != yaml.ScalarNode && y.Style&yaml.FlowStyle == 0 {
		return ""
	}
	at, open := p.comments[0].start, 0
	i := p.find(y.Line, y.Column)
	for seen := false; i < len(p.tokens) && p.tokens[i].start < at; i++ {
		switch kind := p.tokens[i].kind; {
		case kind == '&' || kind == '!' || kind == ':' || kind == ',':
		case seen && open == 0:
			return ""
		case kind == '[' || kind == '{':
			seen, open = true, open+1
		case kind == ']' || kind == '}':
			if open--; open < 0 {
				return ""
			}
		case y.Kind == yaml.ScalarNode && y.Value == "":
			return ""
		default:
			seen = true
		}
	}
	return p.takeComments(at + 1)
}
