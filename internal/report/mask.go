package report

import (
	"slices"
	"strings"

	"github.com/userdata/userdata/internal/secret"
	"github.com/userdata/userdata/internal/source"
)

// A masker hides what the user has declared sensitive, and whatever looks like a
// password, hash, token or private key.
type masker struct {
	declared *secret.Set
	// named holds the values that a file calls secrets, which it may repeat elsewhere.
	named map[*source.Text][]string
}

// context is how much of a file is searched around one finding, in bytes.
const context = 64 << 10

func (m *masker) namedIn(text *source.Text) []string {
	values, known := m.named[text]
	if known || text == nil {
		return values
	}
	for line := range strings.Lines(text.Data[:min(len(text.Data), context)]) {
		for _, r := range secret.Named(strings.TrimRight(line, "\r\n")) {
			value, _, _ := strings.Cut(line[r.Start:r.End], " #")
			// Hiding an ordinary word wherever it stands would give it away.
			if value = strings.Trim(value, `"' `); len(value) >= 6 && strings.Trim(value, "abcdefghijklmnopqrstuvwxyz") != "" {
				values = append(values, value)
			}
		}
	}
	if m.named == nil {
		m.named = map[*source.Text][]string{}
	}
	m.named[text] = values
	return values
}

// find returns the secrets in a message about a place, or in a line from there.
func (m *masker) find(text string, at source.Span) []secret.Range {
	found := append(m.declared.Find(text), secret.Evident(text)...)
	for _, value := range m.namedIn(at.Text) {
		for offset := 0; strings.Contains(text[offset:], value); {
			offset += strings.Index(text[offset:], value) + len(value)
			found = append(found, secret.Range{Start: offset - len(value), End: offset})
		}
	}
	return found
}

func (m *masker) mask(text string, at source.Span) string {
	return secret.Replace(text, secret.Join(text, m.find(text, at)))
}

// inLine returns the secrets in a source line.
func (m *masker) inLine(line source.Span) []secret.Range {
	text := line.String()
	if insideSecret(line) {
		return []secret.Range{{Start: indentOf(text), End: len(text)}}
	}
	return secret.Join(text, append(m.find(text, line), secret.Named(text)...))
}

// insideSecret reports whether earlier lines make all of a line a secret: it lies
// in a private key, in a here-document for chpasswd, or under a key that names one.
func insideSecret(line source.Span) bool {
	before := line.Text.Data[max(line.Start-context, 0):line.Start]
	if armour := strings.LastIndex(before, "-----BEGIN "); armour >= 0 && !strings.Contains(before[armour:], "-----END ") {
		if label, _, _ := strings.Cut(before[armour:], "\n"); strings.Contains(label, "PRIVATE KEY") {
			return true
		}
	}
	margin, isItem := indentOf(line.String()), strings.HasPrefix(strings.TrimSpace(line.String()), "- ")
	looksLikeLogin := true // So far, every line is name:password.
	for _, above := range slices.Backward(strings.Split(before, "\n")) {
		content := strings.TrimSpace(above)
		if looksLikeLogin && strings.Contains(content, "chpasswd") && strings.Contains(content, "<<") {
			return strings.Contains(line.String(), ":")
		}
		looksLikeLogin = looksLikeLogin && (content == "" || strings.Contains(content, ":") && !strings.Contains(content, ": "))
		indent := indentOf(above)
		if content == "" || content[0] == '#' || indent > margin || indent == margin && (!isItem || content[0] == '-') {
			continue
		}
		if secret.OpensSecret(content) {
			return true
		}
		if margin, isItem = indent, content[0] == '-'; margin == 0 && !isItem {
			break
		}
	}
	return false
}
