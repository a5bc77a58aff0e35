package lint

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/userdata/userdata/internal/document"
	"github.com/userdata/userdata/internal/payload"
	"github.com/userdata/userdata/internal/suggest"
)

// checkParts checks that each part reaches a handler, and reaches it intact.
func (c *checker) checkParts() {
	customHandlers := false
	for _, p := range c.doc.Parts {
		if p.Body == nil {
			continue
		}
		switch {
		case p.Type == payload.PartHandler:
			customHandlers = true
		case p.Type == payload.Plain || p.Type == payload.NotMultipart:
			c.Errorf(p.Body.LineAt(0), "start-line", "the first line names no type, so cloud-init ignores this text").
				Hintf("start with #cloud-config, or with #! for a script")
		case payload.IsScript(p.Type) && !strings.HasPrefix(p.Body.Data, "#!"):
			c.Errorf(p.Body.LineAt(0), "shebang", "the script does not start with #!, so it cannot be run").
				Hintf("make #!/bin/sh its first line")
		case !customHandlers && !slices.Contains(payload.HandledTypes(), p.Type):
			f := c.Errorf(cmp.Or(p.Declared.At, p.At), "content-type", "cloud-init has no handler for %s, and skips the part", p.Type)
			if meant := cmp.Or(payload.Sniff(p.Body.Data), suggest.Closest(p.Type, payload.HandledTypes())); meant != "" {
				f.Hintf("write %s", meant)
			}
		}
		c.checkUnencoded(p)
	}
}

func (c *checker) checkUnencoded(p document.Part) {
	if !p.Unencoded {
		return
	}
	if at := payload.FirstNonASCII(p.Body.Data); at >= 0 {
		_, size := utf8.DecodeRuneInString(p.Body.Data[at:])
		c.Errorf(p.Body.Span(at, at+size), "mime-non-ascii", "cloud-init damages or drops a MIME part that holds non-ASCII text without a transfer encoding").
			Hintf("build with the format mime, which encodes the part, or keep to ASCII")
	}
}
