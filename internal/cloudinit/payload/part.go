// Package payload knows the wire formats of user-data: start lines, MIME, gzip
// and base64. It does not look inside a part.
package payload

import (
	"fmt"
	"path"
	"strings"
	"unicode"

	"github.com/userdata/userdata/internal/source"
)

// Header is the value of a part's header. Its At is zero if it was not written.
type Header struct {
	Value string
	At    source.Span
}

// Part is one piece of user-data, as cloud-init hands it to a handler.
type Part struct {
	// Type is the content type that cloud-init arrives at.
	Type string
	// Declared is the Content-Type header, which the start line may override.
	Declared  Header
	Filename  Header
	MergeType Header
	// LaunchIndex keeps the part to the instance with that index. A valid number
	// is in its shortest decimal form.
	LaunchIndex Header
	// Encoding is the Content-Transfer-Encoding header, in lower case.
	Encoding Header
	// Raw is the body of a MIME part as it stands in the enclosing text, without
	// the line break that belongs to the next boundary.
	Raw source.Span
	// Gzipped marks a MIME part that is compressed under its transfer encoding.
	Gzipped bool
	// Body is nil for a cloud-config that exists only as a tree so far.
	Body *source.Text
	// Unencoded marks a part in which cloud-init damages any text that is not
	// ASCII: a MIME part without a transfer encoding, or a gzipped one.
	Unencoded bool
	// HeadersUnknown says that Declared or Filename stands in for a value that is not known.
	HeadersUnknown bool
	// At is where the part as a whole is written.
	At source.Span
}

// Name returns the filename that cloud-init gives the part at an index, from 0,
// among all parts.
func (p Part) Name(index int) string {
	if p.Filename.Value != "" {
		return p.Filename.Value
	}
	return fmt.Sprintf("part-%03d", index+1)
}

// ScriptName returns the name under which cloud-init stores a script on disk.
// Scripts run in the order of these names.
func (p Part) ScriptName(index int) string {
	name := p.Name(index)
	if Frequency(p.Type) != "" {
		_, name = path.Split(name)
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == '/':
			return '_'
		case 'a' <= r && r <= 'z', 'A' <= r && r <= 'Z', '0' <= r && r <= '9', strings.ContainsRune("_-.()", r):
			return r
		}
		return -1
	}, name)
}

// The content types that cloud-init knows.
const (
	CloudConfig = "text/cloud-config"
	Archive     = "text/cloud-config-archive"
	JSONPatch   = "text/cloud-config-jsonp"
	Script      = "text/x-shellscript"
	PerBoot     = Script + "-per-boot"
	PerInstance = Script + "-per-instance"
	PerOnce     = Script + "-per-once"
	Boothook    = "text/cloud-boothook"
	PartHandler = "text/part-handler"
	Include     = "text/x-include-url"
	IncludeOnce = "text/x-include-once-url"
	Jinja       = "text/jinja2"

	// Plain and NotMultipart leave the type to the start line, and have no handler.
	Plain        = "text/plain"
	NotMultipart = "text/x-not-multipart"
)

// HandledTypes lists the content types that cloud-init does something with.
func HandledTypes() []string {
	return []string{CloudConfig, Script, PerBoot, PerInstance, PerOnce, Jinja, Boothook,
		Archive, JSONPatch, Include, IncludeOnce, PartHandler}
}

// The start lines that other packages write or strip.
const (
	CloudConfigMarker = "#cloud-config"
	JSONPatchMarker   = "#cloud-config-jsonp"
	JinjaMarker       = "## template: jinja"
)

// markers has each start line before those that are a prefix of it.
var markers = []struct{ start, contentType string }{
	{"#cloud-config-archive", Archive},
	{JSONPatchMarker, JSONPatch},
	{CloudConfigMarker, CloudConfig},
	{JinjaMarker, Jinja},
	{"#cloud-boothook", Boothook},
	{"#part-handler", PartHandler},
	{"#include-once", IncludeOnce},
	{"#include", Include},
	{"#!", Script},
}

// Sniff returns the type that a start line announces, or "". Like cloud-init it
// ignores case and leading white space.
func Sniff(content string) string {
	content = strings.TrimLeftFunc(content, unicode.IsSpace)
	for _, m := range markers {
		if hasPrefixFold(content, m.start) {
			return m.contentType
		}
	}
	return ""
}

// TypeOf returns the type that cloud-init gives content under a Content-Type header.
func TypeOf(declared, content string) string {
	mediaType, _, _ := strings.Cut(declared, ";")
	mediaType = strings.ToLower(strings.TrimSpace(mediaType))
	if strings.Count(mediaType, "/") != 1 {
		mediaType = Plain
	}
	if mediaType == Plain || mediaType == NotMultipart || mediaType == Script {
		if sniffed := Sniff(content); sniffed != "" {
			return sniffed
		}
	}
	return mediaType
}

// IsConfig reports whether parts of this type go into the merged config as they are.
func IsConfig(contentType string) bool { return contentType == CloudConfig || contentType == JSONPatch }

// IsInclude reports whether parts of this type list URLs for cloud-init to fetch.
func IsInclude(contentType string) bool { return contentType == Include || contentType == IncludeOnce }

// IsScript reports whether cloud-init stores parts of this type and runs them in
// its final stage.
func IsScript(contentType string) bool { return contentType == Script || Frequency(contentType) != "" }

// Frequency returns "per-boot", "per-instance" or "per-once" for those script
// types, and "" for any other type.
func Frequency(contentType string) string {
	switch contentType {
	case PerBoot, PerInstance, PerOnce:
		return contentType[len(Script)+1:]
	}
	return ""
}

// MIMEWindow is how far into user-data cloud-init looks for a MIME-Version header.
const MIMEWindow = 4096

// MIMEMention returns the offset of the text that makes cloud-init read data as
// MIME, or -1. It need not be a header: any mention counts.
func MIMEMention(data string) int {
	const needle = "mime-version:"
	data = data[:min(len(data), MIMEWindow)]
	for end := 0; ; {
		colon := strings.IndexByte(data[end:], ':')
		if colon < 0 {
			return -1
		}
		if end += colon + 1; end >= len(needle) && strings.EqualFold(data[end-len(needle):end], needle) {
			return end - len(needle)
		}
	}
}

// FirstNonASCII returns the offset of the first byte above 127, or -1.
func FirstNonASCII(text string) int {
	for i := len(text) - len(source.SkipPlain(text)); i < len(text); i++ {
		if text[i] > unicode.MaxASCII {
			return i
		}
	}
	return -1
}
