package templates

import (
	"iter"
	"slices"
	"strings"

	"github.com/userdata/userdata/internal/cloudinit/jinja"
	"github.com/userdata/userdata/internal/cloudinit/payload"
	"github.com/userdata/userdata/internal/memo"
	"github.com/userdata/userdata/internal/source"
)

// mark is something that looks like a placeholder or a directive.
type mark struct {
	at      source.Span
	syntax  markSyntax
	setting markSetting
}

type markSyntax uint8

const (
	// bareName is $NAME or $name, shellName is ${NAME}, and lowerName is ${name}.
	bareName markSyntax = iota
	shellName
	lowerName
	// shellDefault is ${NAME:-x} or the like, which Terraform refuses.
	shellDefault
	// fenced is __NAME__, @NAME@, %NAME%, {name} or {0}.
	fenced
	// angled is <%NAME%>, or a tag of ERB.
	angled
	// mustache opens or closes a section, or has three braces.
	mustache
	terraformValue
	terraformDirective
	jinjaValue
	jinjaDirective
	// instanceData is a tag of jinja with one of cloud-init's own names.
	instanceData
	goValue
	goDirective
	syntaxCount
)

// markSetting says who else might give a mark its meaning.
type markSetting uint8

const (
	// inValue is where nothing on the machine would.
	inValue markSetting = iota
	inCode
	// inContent is a file's content, or a template that one of cloud-init's modules fills in.
	inContent
	inComment
)

var (
	markPattern = memo.Regexp(`^(?:\$?\$\{[^\n{}]*(?:\{[^\n{}]*\}[^\n{}]*)*\}|\$[A-Z][A-Z0-9_]+\b|\$[a-z]\w+|\{(?:[A-Za-z_]\w+|\d)\}|%%?[A-Z][A-Z0-9_]{2,}%%?|__[A-Z][A-Z0-9_]*?__|@@?[A-Z][A-Z0-9_]+@@?|<%.*?(?:%>|$)|` +
		`%\{~?\s*(?:if|for)\s|\{\{\{[\w. ]+\}\}\}|\{\{.*?(?:\}\}|$)|\{%[-+]?\s*(?:if|for|set|include|import\w*|from|extends|block|macro|raw|filter|with|load_\w+)\b[^%]*)`)
	terraformWords = memo.Regexp(`^\$\{~?\s*(?:[a-z_][\w-]*(?:\.[a-z_]|\(|\s+(?:\?|==|!=|&&|\|\|)\s))`)
	terraformText  = memo.Regexp(`^\$\{\s*(?:indent|file|filebase64|templatefile|yamlencode|base64encode|base64gzip)\(`)
	shellExpansion = memo.Regexp(`^\$\{[A-Za-z_]\w*(?::?[-=?+]\W|:[-=?+])`)
	bracedName     = memo.Regexp(`^\$\{\s*[A-Za-z_][\w-]*(?:\[[\w"]+\])?\s*\}$`)
	goKeyword      = memo.Regexp(`^(?:(?:if|range|with|define|template|block|include)\s|/\*)`)
	goWords        = memo.Regexp("^\\(*(?:\\.|\\$|`|[a-zA-Z]\\w*\\s+(?:[.$`\"]|\\(\\w+ ))")
	jinjaWords     = memo.Regexp(`^\(*\s*(?:[A-Za-z_'"\[])`)
	jinjaOperator  = memo.Regexp(`^\w+\s+(?:if|or|and|in|is|not)\b|^not\s`)
	firstName      = memo.Regexp(`^(?:(?:if|for [\w, ]+ in|set \w+ ?=|not)\s+|\()*(\w+)`)
	mustacheTag    = memo.Regexp(`^\{\{(?:[#^/]\s*[\w.]+[\w. ]*\}\}|\{|[>&!])`)
	cryptHash      = memo.Regexp(`\$(?:\d[a-z]?|g?y|apr1)\$\S*$`)
)

// marks returns the marks of a text in order.
func marks(text *source.Text) iter.Seq[mark] {
	return func(yield func(mark) bool) {
		var n nesting
		isScript, inHereDocument := false, false
		// next is where the first mark from this line on may start.
		for offset, next := 0, -1; offset < len(text.Data); {
			if next < offset {
				if next = offset + firstMarkStart(text.Data[offset:]); next < offset {
					return
				}
			}
			line := text.LineAt(offset)
			offset = endOfLine(line)
			words := line.String()
			if strings.HasPrefix(words, "#!") || strings.HasPrefix(words, payload.CloudConfigMarker) || strings.HasPrefix(words, "#cloud-boothook") {
				isScript, n = !strings.HasPrefix(words, payload.CloudConfigMarker), nesting{}
			}
			inBlock, startsBlock, e := n.continuesBlock(words), n.inBlock && n.margin == 0, entry{}
			if trimmed := strings.TrimSpace(words); !isScript && trimmed != "" && (inBlock || strings.IndexByte("{%$<", trimmed[0]) < 0) {
				e = n.read(words)
			}
			inHereDocument = inHereDocument && !e.isEntry() || strings.Contains(words, "<<")
			if next >= offset {
				continue
			}
			for _, m := range findMarks(words) {
				found := mark{at: text.Span(line.Start+m[0], line.Start+m[1])}
				before := words[:m[0]]
				var ok bool
				if found.syntax, ok = syntaxOf(found.at.String(), before); !ok {
					continue
				}
				leads := strings.TrimSpace(before) == ""
				switch isBraces := words[m[0]] == '{'; {
				case inHereDocument && (isScript || inBlock && n.setting() == inCode):
					found.setting = inContent
				case isScript:
					found.setting = inCode
				case n.isContent() && (found.syntax <= lowerName || found.syntax == fenced && !isBraces) && len(found.at.String()) == len(strings.Trim(e.value, `"'`)),
					startsBlock && n.isContent() && found.at.String() == strings.TrimSpace(words) && words[m[0]] == '$' && found.syntax != shellDefault,
					inBlock && leads && terraformText().MatchString(found.at.String()):
					// Nobody writes a file that holds only this.
					found.setting = inValue
				case inBlock:
					found.setting = n.setting()
				case strings.HasPrefix(strings.TrimSpace(before), "#"), strings.Contains(before, " # "):
					found.setting = inComment
				case leads && !n.inFlow() && (m[0] <= n.column() || isBraces && n.awaitsValue), isBraces && e.isEntry() && m[0] == e.valueAt:
					// Left as it is, this would be no YAML.
					found.setting = inValue
				default:
					found.setting = n.setting()
				}
				if _, command, ok := strings.Cut(before, `command="`); ok && found.setting == inValue && words[m[0]] == '$' && !strings.Contains(command, `"`) {
					found.setting = inCode // An option of an SSH key.
				}
				if isFaint(found) && (found.setting != inValue || !fillsValue(found.at.String(), before, words[m[1]:])) {
					if found.syntax == fenced {
						continue
					}
					found.setting = inComment
				}
				if !yield(found) {
					return
				}
			}
		}
	}
}

// isFaint reports whether a mark is $name, {name} or %NAME%, which ordinary text often holds.
// Such a mark makes a template only where it is a whole value.
func isFaint(m mark) bool {
	word := m.at.String()
	return m.syntax == bareName && word[1] >= 'a' || m.syntax == fenced && (word[0] == '{' || word[0] == '%')
}

// fillsValue reports whether a word is all of the value of a key or list item,
// given the rest of its line. A password may well be $ecret.
func fillsValue(word, before, after string) bool {
	before = strings.TrimRight(before, `"'`)
	after = strings.TrimSpace(strings.TrimLeft(after, `"'`))
	mayBePassword := word[0] == '$' && strings.Contains(before, "passw") && !strings.Contains(word, "_")
	return (strings.HasSuffix(before, ": ") || strings.HasSuffix(before, "- ")) && (after == "" || after[0] == '#') && !mayBePassword
}

// findMarks tries the pattern only at the first two bytes of a mark, and so on few lines.
func findMarks(line string) (all [][2]int) {
	line = head(line)
	for start := 0; ; {
		i := firstMarkStart(line[start:])
		if i < 0 {
			return all
		}
		start += i
		length := len(markPattern().FindString(line[start:]))
		if length > 0 {
			all = append(all, [2]int{start, start + length})
		}
		start += max(length, 1)
	}
}

var startsMark = [256]bool{'$': true, '{': true, '@': true, '_': true, '%': true, '<': true}

// firstMarkStart returns the offset of the first two bytes that a mark may start with, or -1.
func firstMarkStart(text string) int {
	for i := 0; i+1 < len(text); i++ {
		if c, next := text[i], text[i+1]; startsMark[c] {
			if (c == '$' || c == '@' || c == '%') && (next == c || next >= 'A' && next <= 'Z') || c == '_' && next == '_' || c == '{' && next >= '0' && next <= '9' ||
				(c == '$' || c == '{') && (next == '_' || next|0x20 >= 'a' && next|0x20 <= 'z') ||
				next == '{' && (c == '$' || c == '{' || c == '%') || next == '%' && (c == '{' || c == '<') {
				return i
			}
		}
	}
	return -1
}

func (n *nesting) isContent() bool {
	return len(n.levels) > 0 && n.levels[len(n.levels)-1].key == "content"
}

// setting tells what the innermost value is, by the keys above it.
func (n *nesting) setting() markSetting {
	for _, l := range slices.Backward(n.levels) {
		switch l.key {
		case "content", "template", "final_message", "conf", "config", "sources_list":
			if l.key != "config" || n.inBlock {
				return inContent
			}
		case "runcmd", "bootcmd", "commands", "early-commands", "late-commands", "error-commands", "early_commands", "late_commands",
			"command", "cmd", "condition", "sudo", "doas", "readinessprobe":
			return inCode
		}
	}
	if n.inBlock && !slices.ContainsFunc(n.levels, func(l level) bool { return slices.Contains([]string{"ssh_keys", "ca_certs", "ca-certs", "key"}, l.key) }) {
		return inContent
	}
	return inValue
}

// syntaxOf tells the language of a match of markPattern, given its line so far.
func syntaxOf(word, before string) (_ markSyntax, ok bool) {
	switch word[0] {
	case '$':
		return dollarSyntax(word, before)
	case '_', '@':
		return fenced, true
	case '<':
		return angled, true
	case '%':
		if word[1] == '{' {
			return terraformDirective, true
		}
		return fenced, true
	}
	if word[1] != '{' && word[1] != '%' {
		return fenced, true
	}
	inside := strings.TrimLeft(word[2:], "-+ \t")
	switch name := firstName().FindStringSubmatch(inside); {
	case name != nil && jinja.IsInstanceKey(name[1]):
		return instanceData, true
	case word[1] == '%':
		return jinjaDirective, true
	case mustacheTag().MatchString(word):
		return mustache, true
	case goKeyword().MatchString(inside):
		return goDirective, true
	case goWords().MatchString(inside) && !jinjaOperator().MatchString(inside):
		return goValue, true
	}
	return jinjaValue, inside == "" || jinjaWords().MatchString(inside)
}

func dollarSyntax(word, before string) (_ markSyntax, ok bool) {
	const longestHash = 200
	// cloud-init's modules and the package managers fill these in.
	own := []string{
		"RELEASE", "MIRROR", "PRIMARY", "SECURITY", "KEY_FILE", "INSTANCE_ID", "UPTIME", "TIMESTAMP", "DATASOURCE", "TARGET_MOUNT_POINT",
		"releasever", "releasever_major", "releasever_minor", "basearch", "arch", "infra", "contentdir", "stream", "awsregion", "awsdomain",
	}
	switch name := strings.Trim(word, "${}"); {
	case strings.HasPrefix(word, "$$"), strings.HasSuffix(before, `\`), slices.Contains(own, name), cryptHash().MatchString(before[max(len(before)-longestHash, 0):] + "$"):
		return 0, false
	case word[1] != '{':
		return bareName, true
	case terraformWords().MatchString(word):
		return terraformValue, true
	case shellExpansion().MatchString(word):
		return shellDefault, true
	case name == strings.ToUpper(name):
		return shellName, bracedName().MatchString(word)
	}
	return lowerName, bracedName().MatchString(word)
}
