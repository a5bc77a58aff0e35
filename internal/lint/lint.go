// Package lint checks user-data: against the schema, and by rules for what the
// schema cannot see. The rules are in a package for each subject, and package check
// says what a rule is.
//
// An error will not work as written, a warning is probably a mistake, and taste
// is neither: a rule that cannot tell stays silent.
package lint

import (
	"slices"

	"github.com/userdata/userdata/internal/cloudinit/document"
	"github.com/userdata/userdata/internal/guest"
	"github.com/userdata/userdata/internal/lint/autoinstall"
	"github.com/userdata/userdata/internal/lint/check"
	"github.com/userdata/userdata/internal/lint/files"
	"github.com/userdata/userdata/internal/lint/image"
	"github.com/userdata/userdata/internal/lint/login"
	"github.com/userdata/userdata/internal/lint/network"
	"github.com/userdata/userdata/internal/lint/outcome"
	"github.com/userdata/userdata/internal/lint/parts"
	"github.com/userdata/userdata/internal/lint/shell"
	"github.com/userdata/userdata/internal/lint/spelling"
	"github.com/userdata/userdata/internal/lint/system"
	"github.com/userdata/userdata/internal/lint/windows"
	"github.com/userdata/userdata/internal/lint/written"
	"github.com/userdata/userdata/internal/mend"
	"github.com/userdata/userdata/internal/rules"
	"github.com/userdata/userdata/internal/source"
	"github.com/userdata/userdata/internal/yamldoc"
	"github.com/userdata/userdata/schema"
)

// Options say what the user-data is checked against.
type Options = check.Options

// Fleet finds the addresses that two hosts share.
type Fleet = network.Fleet

// Claim is an address that only one host may have.
type Claim = network.Claim

var (
	// configRules are about a cloud-config and its scripts, wherever those come from.
	configRules = inGroups(spelling.Rules, shell.Rules, files.Rules, login.Rules, system.Rules, image.Rules, written.Rules, outcome.Rules)
	// readingRules apply to each reading of a template too.
	readingRules  = inGroups([]check.Rule{checkSchema}, configRules, autoinstall.Rules(configRules))
	documentRules = inGroups(parts.Rules, readingRules)
)

// inGroups joins lists of rules, with a pause between them.
func inGroups(first []check.Rule, others ...[]check.Rule) []check.Rule {
	all := slices.Clone(first)
	for _, group := range others {
		all = append(append(all, check.Pause), group...)
	}
	return all
}

// Check returns what is wrong with a document, beyond what reading and merging
// it has reported. What several readings of it share is found in each.
func Check(doc *document.Document, opts Options) source.Findings {
	if opts.IsWindows() {
		return windows.Check(doc, opts)
	}
	findings := run(doc, opts, documentRules...)
	for i, p := range doc.Parts {
		readings, found := parts.OtherReadings(p, len(doc.Parts) == 1)
		findings.Add(found)
		for _, reading := range readings {
			other := *doc
			other.Parts = slices.Clone(doc.Parts)
			other.Parts[i] = reading
			other.Merge()
			findings.Add(run(&other, opts, readingRules...))
		}
	}
	if opts.Target == (schema.Target{}) {
		return windows.Redirect(doc, findings)
	}
	return findings
}

// CheckNetwork returns what is wrong with a network-config, which may be nil.
func CheckNetwork(root *yamldoc.Node, opts Options) source.Findings {
	if root == nil {
		return nil
	}
	findings := run(&document.Document{}, opts, network.Rules(root)...)
	if opts.IsWindows() {
		return windows.ExcuseNetwork(findings)
	}
	return findings
}

// ExplainSyntax offers fixes for YAML's syntax errors, and names a template as the cause
// of those that lie in its directives.
func ExplainSyntax(findings source.Findings) {
	mend.Syntax(findings)
	spelling.ExplainTemplates(findings)
}

// CheckAutoinstall returns what is wrong with a bare autoinstall.yaml.
func CheckAutoinstall(root *yamldoc.Node, opts Options) source.Findings {
	return run(&document.Document{}, opts, autoinstall.Bare(root, configRules))
}

func run(doc *document.Document, opts Options, all ...check.Rule) source.Findings {
	opts.Lane.Pause()
	in := check.NewInput(doc, opts, guest.Installed{})
	opts.Lane.Pause()
	findings := check.Run(in, all...)
	opts.Lane.Pause()
	return findings
}

// Claims returns the addresses of a network-config, which may be nil, for [Fleet].
func Claims(config *yamldoc.Node) []Claim { return network.Claims(config) }

// IsNetworkConfig reports whether a document has the keys of a network-config.
func IsNetworkConfig(root *yamldoc.Node) bool { return network.Is(root) }

// IsAutoinstall reports whether a document is a bare autoinstall.yaml.
func IsAutoinstall(root *yamldoc.Node) bool { return autoinstall.Is(root) }

// checkSchema checks the merged config, as cloud-init does at boot: a part alone
// may lack a required key that another supplies.
func checkSchema(c *check.Pass) {
	var configs []*yamldoc.Node
	for _, p := range c.Doc.Parts {
		switch {
		case p.Config == nil:
		case p.Config.Is(yamldoc.Map):
			configs = append(configs, p.Config)
		case p.Config.Is(yamldoc.Null) && len(c.Doc.Parts) > 1:
			c.Warnf(p.At, rules.Empty, "this cloud-config is empty, so cloud-init skips it with a warning").
				Hintf("remove the part, or write {}")
		case p.Config.Is(yamldoc.Null):
			c.Errorf(p.At, rules.SchemaType, "the cloud-config is empty, so cloud-init skips it with a warning").
				Hintf("add a setting, or write {}")
		default:
			c.Errorf(p.Config.At, rules.SchemaType, "the cloud-config is %s, not a map, so cloud-init skips it", p.Config.Kind).
				Hintf("write one key: value for each setting")
		}
	}
	if c.Config != nil {
		c.Validate(c.Schema, yamldoc.Pair{Value: withoutVendorKeys(c, c.Config)})
	}
	for _, config := range configs {
		if c.Config != nil {
			config = mergeSettings(config)
		}
		if len(config.Pairs) > 0 {
			c.Validate(c.Schema, yamldoc.Pair{Value: config})
		}
	}
}

// mergeSettings returns the keys that merging consumes.
func mergeSettings(config *yamldoc.Node) *yamldoc.Node {
	pairs := []yamldoc.Pair{config.Pair("merge_how"), config.Pair("merge_type")}
	return config.WithPairs(slices.DeleteFunc(pairs, func(p yamldoc.Pair) bool { return p.Key == nil }))
}
