package autoinstall

import (
	"slices"
	"strings"

	"github.com/userdata/userdata/internal/lint/check"
	"github.com/userdata/userdata/internal/mend"
	"github.com/userdata/userdata/internal/rules"
	"github.com/userdata/userdata/internal/suggest"
	"github.com/userdata/userdata/internal/words"
	"github.com/userdata/userdata/internal/yamldoc"
)

// checkStorage checks the storage section, if the installer applies it as written.
func checkStorage(c *check.Pass, root *yamldoc.Node) {
	storage := root.Pair("storage")
	if !storage.Value.Is(yamldoc.Map) || c.Incomplete || check.HasUnknownKey(root) || check.HasUnknownKey(storage.Value) ||
		installerMentions(root.Get("interactive-sections"), "storage", "*") ||
		// The file is read again after them, and a script that they start may edit it.
		installerMentions(root.Get("early-commands"), "autoinstall", ".sh", ".py", "| sh", "|sh", "| bash", "|bash") {
		return
	}
	layout, config := storage.Value.Pair("layout"), storage.Value.Pair("config")
	branched := hasTemplateBranches(storage.Key)
	switch {
	case layout.Key != nil && config.Key != nil && branched:
	case layout.Key != nil:
		if config.Key != nil {
			c.Warn(config.Key, rules.AutoinstallStorage, "the installer ignores config, because layout is given").Hintf("keep one of the two")
		}
		for _, p := range storage.Value.Map() {
			if slices.Contains(layoutKeys, p.Key.Str()) {
				c.Warn(p.Key, rules.AutoinstallStorage, "the installer ignores %s directly under storage", p.Key.Text).Hintf("indent it under layout")
			}
		}
		checkLayout(c, layout, branched)
	case config.Value.Is(yamldoc.List):
		checkActions(c, config, branched)
	}
}

// hasTemplateBranches reports whether the block under a key is written with a
// template's conditions or loops, so that one rendering does not show all of it.
func hasTemplateBranches(key *yamldoc.Node) bool {
	at := key.At.Resolve()
	if !at.HasLine() {
		return false
	}
	margin := -1
	for line := range strings.Lines(at.Text.Data[at.Text.LineAt(at.Start).Start:]) {
		text := strings.TrimSpace(line)
		switch indent := len(line) - len(strings.TrimLeft(line, " \t")); {
		case words.Mentions(text, "%{", "{%", "<%") || strings.HasPrefix(text, "{{") || strings.HasPrefix(text, "${"):
			return true
		case margin < 0:
			margin = indent
		case text != "" && text[0] != '#' && indent <= margin:
			return false
		}
	}
	return false
}

var (
	layoutNames = []string{"lvm", "direct", "zfs", "hybrid", "dd"}
	layoutKeys  = []string{"name", "match", "mode", "ptable", "password", "recovery-key", "sizing-policy", "encrypted", "reset-partition", "reset-partition-only"}
	// layoutsThatRead has the options that only some layouts read.
	layoutsThatRead = map[string][]string{"password": {"lvm", "zfs"}, "sizing-policy": {"lvm"}, "recovery-key": {"lvm"}, "encrypted": {"hybrid"}}
)

func checkLayout(c *check.Pass, pair yamldoc.Pair, branched bool) {
	layout := pair.Value
	name := layout.Get("name")
	if name == nil {
		if !branched && !check.HoldsUnknown(layout) {
			c.Error(pair.Key, rules.AutoinstallStorage, "the installer stops at a layout without a name").Hintf("write layout: {name: lvm}, or direct or zfs")
		}
		return
	}
	if isLiteral(name) && !slices.Contains(layoutNames, name.Text) {
		choose(c.Warn(name, rules.AutoinstallStorage, "there is no layout %q, so the installer uses direct, or stops if it is old", name.Text), name, layoutNames)
	}
	for _, p := range layout.Map() {
		key, readers := p.Key.Str(), layoutsThatRead[p.Key.Str()]
		on, isSwitch := p.Value.Bool()
		switch {
		case !slices.Contains(layoutKeys, key):
			if meant := suggest.Closest(key, layoutKeys); meant != "" {
				c.Warn(p.Key, rules.AutoinstallStorage, "the installer ignores %q in a layout", key).
					Hintf("did you mean %q?", meant).Guess("write "+meant, mend.Rename(layout, key, meant)...)
			} else if check.IsOneOf(key, "swap grub config") {
				c.Warn(p.Key, rules.AutoinstallStorage, "the installer ignores %q in a layout", key).Hintf("it belongs directly under storage")
			}
		case branched || readers == nil || isSwitch && !on || !slices.Contains(layoutNames, name.Str()) || slices.Contains(readers, name.Text):
		case key == "password" || key == "encrypted" && layout.Get("password") == nil:
			c.Warn(p.Key, rules.AutoinstallStorage, "the %s layout ignores %s, and does not encrypt the disk with it", name.Text, key).Given(p.Value).
				GivenEntries(layout).Hintf("use the layout lvm with a password")
		}
	}
	requireOneOf(c, layout.Get("mode"), "layout mode", "reformat_disk", "use_gap")
	if name.Str() == "lvm" {
		requireOneOf(c, layout.Get("sizing-policy"), "sizing-policy", "scaled", "all")
	}
}

// requireOneOf reports a value, which may be absent, that the installer stops at.
func requireOneOf(c *check.Pass, value *yamldoc.Node, what string, choices ...string) {
	if isLiteral(value) && !slices.Contains(choices, value.Text) {
		choose(c.Error(value, rules.AutoinstallStorage, "the installer stops at the %s %q", what, value.Text), value, choices)
	}
}

// isLiteral reports whether a value is a scalar that the installer gets as it stands.
func isLiteral(n *yamldoc.Node) bool {
	return n.IsScalar() && !n.Is(yamldoc.Null) && check.IsKnown(n) && !check.IsTemplate(n.Text) && !strings.HasPrefix(n.Text, "$")
}

// choose gives a finding the hint and the guess for a word that is not among the choices.
func choose(f *check.Finding, value *yamldoc.Node, choices []string) {
	f.Hint = suggest.Hint(value.Text, choices, "use one of "+strings.Join(choices, ", "))
	if meant := suggest.Closest(value.Text, choices); meant != "" {
		f.Guess("write "+meant, mend.Text(value, meant)...)
	}
}
