package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/userdata/userdata/internal/mend"
	"github.com/userdata/userdata/internal/source"
	"github.com/userdata/userdata/internal/yamldoc"
)

// Word returns the word of a command's argument.
func (c Command) Word(i int) *syntax.Word { return c.Expr.Args[len(c.Wrappers)+i] }

// AddWord puts a word that needs no quotes after another.
func (s *Script) AddWord(after *syntax.Word, word string) mend.Edits {
	if list, item := s.itemOf(after); item != nil {
		return mend.AddItem(list, item, word)
	}
	return mend.After(s.Span(after), " "+word)
}

// SetWord puts a word in the place of another, unless it needs quotes.
func (s *Script) SetWord(old *syntax.Word, word string) mend.Edits {
	if strings.Contains(word, " ") || word == "" || !(source.Edit{Text: word}).IsBare() {
		return nil
	}
	if _, item := s.itemOf(old); item != nil {
		return mend.Text(item, word)
	}
	return mend.Replace(s.Span(old), word)
}

// AddAfter is [Script.AddWord] for an argument, by its text, of the command that some script has at a place.
func AddAfter(scripts []*Script, at source.Span, arg, word string) mend.Edits {
	at = at.Resolve()
	for _, s := range scripts {
		for _, cmd := range s.Commands {
			if i := slices.Index(cmd.Args, arg); i >= 0 && cmd.At.Resolve() == at {
				return s.AddWord(cmd.Word(i), word)
			}
		}
	}
	return nil
}

// AddLineBefore puts a command before the outermost statement that holds an offset. In a
// list of commands it becomes an item.
func (s *Script) AddLineBefore(offset int, list *yamldoc.Node, command string) mend.Edits {
	i := slices.IndexFunc(s.File.Stmts, func(stmt *syntax.Stmt) bool { return s.Span(stmt).End > offset })
	if i < 0 || s.IsInner() {
		return nil
	}
	at := s.Span(s.File.Stmts[i])
	line := s.Text.LineAt(at.Start)
	if strings.TrimSpace(s.Text.Data[line.Start:at.Start]) != "" {
		return nil
	}
	start := s.Text.Span(at.Start, at.Start+1).Resolve()
	for _, item := range list.List() {
		if whole := item.Extent().Resolve(); item.Style != yamldoc.Literal && whole.Text == start.Text && whole.Start <= start.Start && start.Start < whole.End {
			return mend.AddItemBefore(list, item, command)
		}
	}
	return mend.Before(at, command+"\n"+s.Text.Data[line.Start:at.Start])
}

// itemOf returns the scalar that a word is, in a command that is written as a list.
func (s *Script) itemOf(word *syntax.Word) (list, item *yamldoc.Node) {
	if s.IsInner() {
		return nil, nil
	}
	at := s.Span(word).Resolve()
	for _, list := range s.Items {
		for _, item := range list.List() {
			if place := item.At.Resolve(); place.Text == at.Text && place.Start == at.Start {
				return list, item
			}
		}
	}
	return nil, nil
}
