package lint

import (
	"strings"

	"github.com/userdata/userdata/internal/source"
	"github.com/userdata/userdata/internal/yamldoc"
	"github.com/userdata/userdata/schema"
)

// checkSchema checks the merged config, as cloud-init does at boot: a part alone
// may lack a required key that another supplies.
func (c *checker) checkSchema() {
	var configs []*yamldoc.Node
	for _, p := range c.doc.Parts {
		switch {
		case p.Config == nil:
		case p.Config.Is(yamldoc.Map):
			configs = append(configs, p.Config)
		case p.Config.Is(yamldoc.Null) && len(c.doc.Parts) > 1:
			c.Warnf(p.At, "empty", "this cloud-config is empty, so cloud-init skips it with a warning").
				Hintf("remove the part, or write {}")
		case p.Config.Is(yamldoc.Null):
			c.Errorf(p.At, "schema-type", "the cloud-config is empty, so cloud-init skips it with a warning").
				Hintf("add a setting, or write {}")
		default:
			c.Errorf(p.Config.At, "schema-type", "the cloud-config is %s, not a map, so cloud-init skips it", p.Config.Kind).
				Hintf("write one key: value for each setting")
		}
	}
	if c.config != nil {
		c.runSchema(c.Schema, c.config)
	}
	for _, config := range configs {
		if c.config != nil {
			config = mergeSettings(config)
		}
		if len(config.Pairs) > 0 {
			c.runSchema(c.Schema, config)
		}
	}
}

// mergeSettings returns the keys that merging consumes.
func mergeSettings(config *yamldoc.Node) *yamldoc.Node {
	var pairs []yamldoc.Pair
	for _, key := range []string{"merge_how", "merge_type"} {
		if pair := config.Pair(key); pair.Key != nil {
			pairs = append(pairs, pair)
		}
	}
	return config.WithPairs(pairs)
}

func (c *checker) runSchema(s *schema.Schema, root *yamldoc.Node) {
	for _, p := range s.Check(root.Value()) {
		if p.Rule == "schema-required" && c.doc.Incomplete {
			continue
		}
		c.Findings = append(c.Findings, source.Finding{
			At: blame(root.Lookup(p.Path), p.OnKey), Severity: p.Severity, Rule: p.Rule,
			Message: p.Message, Hint: p.Hint, Path: strings.Join(p.Path, "."),
		})
	}
}

// blame picks the key of an entry or its value. A list or map starts on a later
// line, and a null may have no text, so their key stands for them.
func blame(p yamldoc.Pair, onKey bool) source.Span {
	if p.Key != nil && (onKey || !p.Value.IsScalar() || p.Value.Is(yamldoc.Null)) {
		return p.Key.At
	}
	return p.Value.At
}
