package templates

import "strings"

// nesting follows the lists and maps of YAML line by line. Unlike a parser it takes
// text with holes in it, and it judges nothing.
type nesting struct {
	// levels are the open lists and maps, outermost first.
	levels []level
	// awaitsValue is set after a key or dash that has nothing behind it.
	awaitsValue bool
	// inBlock is set in a block scalar, whose margin is 0 until its first line.
	inBlock bool
	margin  int
	// brackets and quote are what the lines so far have left open.
	brackets int
	quote    byte
}

// level is a list or a map, by the column of its dashes or keys.
type level struct {
	column int
	isList bool
	// key is a map's latest.
	key string
}

// entry is the structure of one line.
type entry struct {
	levels []level
	// value starts at valueAt. It is empty if there is only a comment, anchor or tag.
	value   string
	valueAt int
}

func (e entry) isEntry() bool { return len(e.levels) > 0 }

// longestLine is as much of a line as is searched for structure and marks.
const longestLine = 4096

func head(line string) string { return line[:min(len(line), longestLine)] }

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// isRemark reports whether a trimmed line adds nothing to the YAML.
func isRemark(words string) bool {
	return words == "" || words == "---" || words[0] == '#' || strings.HasPrefix(words, "{%") && strings.HasSuffix(words, "%}")
}

func parseEntry(line string) (e entry) {
	at := indentOf(line)
	for at < longestLine && (line[at:] == "-" || strings.HasPrefix(line[at:], "- ")) {
		e.levels = append(e.levels, level{column: at, isList: true})
		at += 1 + indentOf(line[at+1:])
	}
	if length := keyLength(line[at:]); length > 0 {
		e.levels = append(e.levels, level{column: at, key: strings.Trim(line[at:at+length], `"' `)})
		at += length + 1 + indentOf(line[at+length+1:])
	}
	for at < len(line) && (line[at] == '&' || line[at] == '!') {
		word, _, _ := strings.Cut(line[at:], " ")
		at += len(word) + indentOf(line[at+len(word):])
	}
	if e.valueAt = at; !strings.HasPrefix(line[at:], "#") {
		e.value = strings.TrimSpace(line[at:])
	}
	return e
}

// keyLength returns the offset of the colon after the key that starts a text, or 0.
func keyLength(text string) int {
	from := 0
	switch {
	case text == "", strings.IndexByte("[#|>", text[0]) >= 0, text[0] == '{' && !strings.HasPrefix(text, "{{"):
		return 0
	case text[0] == '"' || text[0] == '\'':
		from = strings.IndexByte(text[1:], text[0]) + 2
		if from == 1 || !strings.HasPrefix(text[from:], ":") {
			return 0
		}
	}
	for i := from; i < len(text); i++ {
		switch {
		case text[i] == ':' && (i+1 == len(text) || text[i+1] == ' ' || text[i+1] == '\t'):
			return i
		case text[i] == '#' && text[i-1] == ' ':
			return 0
		}
	}
	return 0
}

// column returns that of the innermost list or map, or -1.
func (n *nesting) column() int {
	if len(n.levels) == 0 {
		return -1
	}
	return n.levels[len(n.levels)-1].column
}

// inFlow reports whether a bracket or a quote is open.
func (n *nesting) inFlow() bool { return n.brackets > 0 || n.quote != 0 }

// continuesBlock reports whether a line is content of the open block scalar.
func (n *nesting) continuesBlock(line string) bool {
	return n.inBlock && (strings.TrimSpace(line) == "" || indentOf(line) >= max(n.margin, n.column()+1))
}

// read moves past a line, and returns its entry if it is one.
func (n *nesting) read(line string) (e entry) {
	switch {
	case n.continuesBlock(line):
		if n.margin == 0 && strings.TrimSpace(line) != "" {
			n.margin = indentOf(line)
		}
		return e
	case isRemark(strings.TrimSpace(line)):
		return e
	case n.inFlow() && (indentOf(line) > 0 || keyLength(line) == 0):
		n.readFlow(line)
		return e
	}
	e = parseEntry(line)
	startsValue := e.isEntry() || n.awaitsValue
	if e.isEntry() {
		first := e.levels[0]
		// A list may stand in the column of the key that holds it.
		for n.column() > first.column || n.column() == first.column && (!first.isList || n.levels[len(n.levels)-1].isList) {
			n.levels = n.levels[:len(n.levels)-1]
		}
		n.levels = append(n.levels, e.levels...)
	}
	*n = nesting{levels: n.levels, awaitsValue: e.value == ""}
	switch {
	case e.value == "" || !startsValue && len(n.levels) > 0:
	case e.value[0] == '|' || e.value[0] == '>':
		n.inBlock = true
		if header, _, _ := strings.Cut(e.value, " "); len(header) <= len("|2-") {
			if i := strings.IndexAny(header, "123456789"); i > 0 {
				n.margin = max(n.column(), 0) + int(header[i]-'0')
			}
		}
	case strings.IndexByte(`"'[{`, e.value[0]) >= 0:
		n.readFlow(e.value)
	}
	return e
}

func (n *nesting) readFlow(text string) {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case n.quote == '"' && c == '\\', n.quote == '\'' && strings.HasPrefix(text[i:], "''"):
			i++
		case n.quote != 0:
			if c == n.quote {
				n.quote = 0
			}
		case (c == '"' || c == '\'') && (i == 0 || strings.IndexByte(" [{,:", text[i-1]) >= 0):
			n.quote = c
		case c == '[' || c == '{':
			n.brackets++
		case c == ']' || c == '}':
			n.brackets--
		case c == '#' && i > 0 && text[i-1] == ' ':
			return
		}
		if !n.inFlow() {
			return
		}
	}
}
