package yamldoc

import (
	"bytes"
	"errors"
	"io"
	"strconv"

	"gopkg.in/yaml.v3"

	"github.com/userdata/userdata/internal/memo"
)

// outline is the document as yaml.v3 is given it, to nest into nodes. Scalars,
// aliases, anchors and tags are replaced by the numbers of their tokens, and
// comments are left out, so nothing remains that it and PyYAML read differently.
type outline struct {
	text            []byte
	line, lineStart int
}

// add writes a token at a column or further right, and returns the place that
// yaml.v3 will give it.
func (o *outline) add(kind byte, number int, newLine bool, column int) (int32, int32) {
	if newLine {
		o.text = append(o.text, '\n')
		o.line, o.lineStart = o.line+1, len(o.text)
	}
	for len(o.text)-o.lineStart < column {
		o.text = append(o.text, ' ')
	}
	column = len(o.text) - o.lineStart
	switch kind {
	case '-', '?', ':', ',', '[', ']', '{', '}':
		o.text = append(o.text, kind)
	case '&', '!':
		o.text = strconv.AppendInt(append(o.text, kind), int64(number), 10)
	default:
		o.text = strconv.AppendInt(o.text, int64(number), 10)
	}
	o.text = append(o.text, ' ')
	return int32(o.line + 1), int32(column + 1)
}

type nesting struct {
	root *yaml.Node
	err  error
}

// A template gives each host other values, but mostly the same outline.
var nestings memo.Table[nesting]

// nest returns the root of an outline that has at least one token.
func (o *outline) nest() (*yaml.Node, error) {
	n := nestings.Get(string(o.text), func() (n nesting) {
		n.root, n.err = o.decode()
		return n
	})
	return n.root, n.err
}

func (o *outline) decode() (*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(o.text))
	var document yaml.Node
	if err := decoder.Decode(&document); err != nil {
		return nil, err
	}
	// Only a second read notices tokens that are left over.
	if err := decoder.Decode(new(yaml.Node)); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return document.Content[0], nil
}
