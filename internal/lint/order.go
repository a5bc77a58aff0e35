package lint

import (
	"cmp"
	"strings"

	"github.com/userdata/userdata/internal/document"
	"github.com/userdata/userdata/internal/payload"
	"github.com/userdata/userdata/internal/source"
)

// storedScript is a script under the name that it has on disk.
type storedScript struct {
	document.Part
	name string
}

func (s storedScript) at() source.Span { return cmp.Or(s.Filename.At, s.At) }

// checkScriptNames checks that each script is stored, and runs in its turn.
// Each frequency has a folder of its own, and runcmd is one of the user scripts.
func (c *checker) checkScriptNames() {
	type slot struct{ folder, name string }
	taken := map[slot]storedScript{}
	previous := map[string]storedScript{}
	hasRuncmd := len(c.config.Get("runcmd").List()) > 0
	for i, p := range c.doc.Parts {
		folder := p.Type
		if p.Type == payload.Jinja {
			_, rest, _ := strings.Cut(p.Body.Data, "\n")
			folder = payload.Sniff(rest)
		}
		if !payload.IsScript(folder) && folder != payload.Boothook {
			continue
		}
		script := storedScript{p, p.ScriptName(i)}
		other, collides := taken[slot{folder, script.name}]
		before := previous[folder]
		withRuncmd := hasRuncmd && folder == payload.Script
		switch {
		case script.name == "" || script.name == "." || script.name == "..":
			c.Errorf(script.at(), "script-filename", "nothing usable is left of this filename on disk, so the script is not stored").
				Hintf("use ASCII letters, digits and _-.")
			continue
		case folder == payload.Boothook:
			// A boothook runs as it is read, so its name decides nothing.
		case collides:
			c.Errorf(script.at(), "script-filename", "this script is stored as %s and replaces the one at %s", script.name, other.at().Position()).
				Hintf("give each script its own filename")
		case withRuncmd && script.name == "runcmd":
			c.Errorf(script.at(), "script-filename", "runcmd is stored under this name too, and replaces the script").
				Hintf("choose another filename")
		case script.name < before.name:
			blamed := script
			if script.Filename.At.IsZero() {
				blamed = before
			}
			c.Warnf(blamed.at(), "script-order", "%s runs before %s, which is written first: scripts run in the order of their filenames", script.name, before.name).
				Hintf("leave out the filenames, or number them: 10-first.sh, 20-second.sh")
		case withRuncmd && script.name > "runcmd" && c.Built:
			c.Warnf(script.at(), "script-order", "%s runs after runcmd, because its filename sorts after that word", script.name).
				Hintf("to run it before runcmd, leave out the filename or write 10-%s", script.name)
		}
		taken[slot{folder, script.name}], previous[folder] = script, script
	}
}
