package script

import (
	"errors"
	"runtime"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/userdata/userdata/internal/memo"
)

// A script beyond these limits is not checked.
const (
	maxBytes  = 1 << 20
	maxFrames = 2000
	// maxHeight bounds the tree, which each | and && makes higher, and walks recurse into.
	maxHeight = 10_000
	maxInner  = 4
)

// ErrTooDeep is the Err of a script that nests or chains too many commands to be read.
var ErrTooDeep = errors.New("nested too deeply")

var parsers = sync.Pool{New: func() any { return syntax.NewParser() }}

// boundedReader ends the input once the parser, which has no limit of its own, has
// recursed too far.
type boundedReader struct{ *strings.Reader }

func (r boundedReader) Read(p []byte) (int, error) {
	var frame [1]uintptr
	const harmless = 512 // bytes, too few to nest deeply
	if r.Len() > 0 && r.Size()-int64(r.Len()) > harmless && runtime.Callers(maxFrames, frame[:]) > 0 {
		return 0, ErrTooDeep
	}
	return r.Reader.Read(p)
}

// Parse parses a script of bash or POSIX. Callers share the tree, and none may change it.
func Parse(text string, lang syntax.LangVariant) (*syntax.File, error) {
	trees := &bashTrees
	if lang == syntax.LangPOSIX {
		trees = &posixTrees
	}
	result := trees.Get(text, func() (tree parsed) {
		parser, _ := parsers.Get().(*syntax.Parser)
		defer parsers.Put(parser)
		syntax.Variant(lang)(parser)
		tree.file, tree.err = parser.Parse(boundedReader{strings.NewReader(text)}, "")
		if tree.err == nil && len(text) > maxHeight/4 && isTooHigh(tree.file) {
			return parsed{err: ErrTooDeep}
		}
		return tree
	})
	return result.file, result.err
}

func isTooHigh(file *syntax.File) (found bool) {
	height := 0
	syntax.Walk(file, func(n syntax.Node) bool {
		switch {
		case n == nil:
			height--
		case height == maxHeight || found:
			found = true
			return false
		default:
			height++
		}
		return true
	})
	return found
}

type parsed struct {
	file *syntax.File
	err  error
}

// Hosts share most of their commands.
var bashTrees, posixTrees memo.Table[parsed]

// parse reads the script's tree and its commands.
func (s *Script) parse() {
	if s.parseTree(); s.File != nil && s.Err == nil {
		s.Commands = make([]Command, 0, len(s.File.Stmts)*3/2+1)
		s.collect(s.File, inherited{})
	}
}

// parseTree reads every script as bash first, so that bash under /bin/sh can be named
// as such.
func (s *Script) parseTree() {
	if s.Shell == "" || len(s.Text.Data) > maxBytes || s.depth > maxInner {
		return
	}
	file, err := Parse(s.Text.Data, syntax.LangBash)
	if err != nil && s.Shell != "bash" {
		if posix, posixErr := Parse(s.Text.Data, syntax.LangPOSIX); posixErr == nil {
			file, err = posix, nil
		}
	}
	if s.Err = err; err == nil {
		s.File = file
	} else if fault, ok := errors.AsType[syntax.ParseError](err); ok {
		s.mend(file, fault)
	}
}
