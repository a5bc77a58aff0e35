package yamldoc

import (
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	uriCharacters  = nameCharacters + ";/?:@&=+$,.!~*'()[]%"
	standardTags   = "tag:yaml.org,2002:"
)

var (
	versionDirective = pattern(`%YAML +0*1\.\d+(?: +(?:#.*)?)?`)
	tagDirective     = pattern(`%TAG +(!|![\w-]*!) +([\w;/?:@&=+$,.!~*'()\[\]%-]+)(?: +(?:#.*)?)?`)
	otherDirective   = pattern(`%([\w-]+)(?: .*)?`)
)

// name reads an anchor or an alias.
func (s *scanner) name() (string, *fault) {
	start := s.pos
	s.pos++
	s.skip(nameCharacters)
	if s.pos == start+1 || !s.isBlank(s.pos) && strings.IndexByte("?:,]}%@`", s.peek(0)) < 0 {
		return "", &fault{start, start + 1, "a value that starts with * or & is read as an alias or anchor, and this is no name for one", "quote the value"}
	}
	return s.data[start+1 : s.pos], nil
}

// tag reads a tag and expands its handle.
func (s *scanner) tag() (string, *fault) {
	start := s.pos
	bad := &fault{start, start + 1, "a value that starts with ! is read as a tag, and this is not one", "quote the value"}
	var prefix, suffix string
	if s.peek(1) == '<' {
		s.pos += 2
		s.skip(uriCharacters)
		if suffix = s.data[start+2 : s.pos]; suffix == "" || s.peek(0) != '>' {
			return "", bad
		}
		s.pos++
	} else {
		s.skip(uriCharacters)
		written := s.data[start:s.pos]
		split := strings.IndexByte(written[1:], '!') + 2
		handle := written[:split]
		prefix, suffix = s.handles[handle], written[split:]
		switch {
		case written == "!", prefix == "" && handle == "!":
			prefix = "!"
		case prefix == "" && handle == "!!":
			prefix = standardTags
		case prefix == "" || suffix == "":
			return "", bad
		}
	}
	tag, err := url.PathUnescape(prefix + suffix)
	if err != nil || !utf8.ValidString(tag) || !s.isBlank(s.pos) {
		return "", bad
	}
	return tag, nil
}

// directive reads a line that starts with "%".
func (s *scanner) directive() *fault {
	if s.started {
		return s.strayPercent(s.pos)
	}
	end := s.lineEnd(s.pos)
	line := s.data[s.pos:end]
	var name, value string
	if m := tagDirective().FindStringSubmatch(line); m != nil {
		name, value = m[1], m[2]
	} else if versionDirective().MatchString(line) {
		name, value = "YAML", line
	} else if m := otherDirective().FindStringSubmatch(line); m == nil || m[1] == "YAML" || m[1] == "TAG" {
		return s.strayPercent(s.pos)
	}
	if s.handles[name] != "" {
		return s.here("this directive is given twice", "remove the line")
	}
	if s.handles == nil {
		s.handles = map[string]string{}
	}
	s.handles[name], s.pos = value, end
	return nil
}

// marker reads a "---" or a "...".
func (s *scanner) marker() *fault {
	switch starts := s.peek(0) == '-'; {
	case s.inFlow():
		return s.unclosedBracket()
	case starts && s.started:
		return &fault{s.pos, s.pos + 3, "--- starts a second document, and only one is allowed", "remove the line, or indent it if it belongs to the text above"}
	case !starts && !s.started:
		return &fault{s.pos, s.pos + 3, "... ends a document that has not started", "remove the line"}
	default:
		s.started, s.ended, s.keyAllowed = true, !starts, false
		s.pos += 3
		return nil
	}
}

// repeatedProperty finds a value with two anchors or two tags. A map and its
// first key, on the next line, may each have one.
func (s *scanner) repeatedProperty() *fault {
	var seen []byte
	for _, t := range s.tokens {
		if t.kind != '&' && t.kind != '!' || t.startsKey {
			seen = seen[:0]
		}
		if slices.Contains(seen, t.kind) {
			return &fault{t.start, t.end, "a value can have only one tag and one anchor", "remove one, or quote the value"}
		}
		if t.kind == '&' || t.kind == '!' {
			seen = append(seen, t.kind)
		}
	}
	return nil
}
