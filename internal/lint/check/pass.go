// Package check is what the rules share. A [Rule] reads an [Input] and reports to
// a [Pass]. [Run] then leaves one finding for each fault, and none about
// what is unknown, so that no rule needs to know of another or of templates.
package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/userdata/userdata/diag"
	"github.com/userdata/userdata/internal/rules"
	"github.com/userdata/userdata/internal/source"
	"github.com/userdata/userdata/internal/yamldoc"
)

// Rule is one check. It reads the pass's [Input] and reports to the pass.
type Rule func(*Pass)

// Pause finds nothing. Between groups of rules, it lets other documents go through
// the same group while its code is in the processor's cache.
func Pause(c *Pass) { c.Lane.Pause() }

// Pass takes what rules find in one input. No rule sees the findings of another.
type Pass struct {
	*Input
	found []*Finding
}

// Finding is a finding with what [Run] needs to weigh it against others.
type Finding struct {
	source.Finding
	// value is the key or value at fault, and nil for a place inside text.
	value *yamldoc.Node
	// other is the other half of its entry, for a finding of a schema.
	other *yamldoc.Node
	role  role
	given []*yamldoc.Node
	// wantsText is the schema's word that a string would do. A finding that has
	// ifWantsText set explains only such a refusal.
	wantsText, ifWantsText bool
	ownName                bool
}

// Given makes the finding depend on further values: it is dropped if one of them
// is refused or wholly unknown. They may be nil.
func (f *Finding) Given(values ...*yamldoc.Node) *Finding {
	f.given = append(f.given, values...)
	return f
}

// GivenEntries is [Finding.Given] for the keys and values of maps, any of which may
// be what seems to be missing.
func (f *Finding) GivenEntries(maps ...*yamldoc.Node) *Finding {
	for _, m := range maps {
		for _, p := range m.Map() {
			f.Given(p.Key, p.Value)
		}
	}
	return f
}

// IfTextWanted limits an explanation to a value in whose place the schema takes any string.
func (f *Finding) IfTextWanted() *Finding {
	f.ifWantsText = true
	return f
}

// UnderOwnName has the finding reported under its rule even where it improves the schema's.
func (f *Finding) UnderOwnName() *Finding {
	f.ownName = true
	return f
}

// Errorf reports an error at a place inside text.
func (c *Pass) Errorf(at source.Span, rule rules.Rule, format string, args ...any) *Finding {
	f := &Finding{Finding: source.Finding{At: at, Severity: diag.Error, Rule: rule, Message: fmt.Sprintf(format, args...)}, role: ordinary}
	c.found = append(c.found, f)
	return f
}

// Warnf reports a warning at a place inside text.
func (c *Pass) Warnf(at source.Span, rule rules.Rule, format string, args ...any) *Finding {
	f := c.Errorf(at, rule, format, args...)
	f.Severity = diag.Warning
	return f
}

// Error reports a key or value, unless it is refused.
func (c *Pass) Error(value *yamldoc.Node, rule rules.Rule, format string, args ...any) *Finding {
	return c.Errorf(value.At, rule, format, args...).about(value, ordinary)
}

// Warn is [Pass.Error] for a warning.
func (c *Pass) Warn(value *yamldoc.Node, rule rules.Rule, format string, args ...any) *Finding {
	return c.Warnf(value.At, rule, format, args...).about(value, ordinary)
}

// Refuse reports a value as an error. If it is refused already, that finding gets
// the better words and keeps its own rule and place.
func (c *Pass) Refuse(value *yamldoc.Node, rule rules.Rule, format string, args ...any) *Finding {
	return c.Errorf(value.At, rule, format, args...).about(value, refusal)
}

// Explain is [Pass.Refuse] that says nothing of a value which is not refused already.
func (c *Pass) Explain(value *yamldoc.Node, rule rules.Rule, format string, args ...any) *Finding {
	return c.Errorf(value.At, rule, format, args...).about(value, explanation)
}

// Cause is [Pass.Refuse] for a fault that explains all else that is wrong with a value.
func (c *Pass) Cause(value *yamldoc.Node, rule rules.Rule, format string, args ...any) *Finding {
	return c.Errorf(value.At, rule, format, args...).about(value, cause)
}

func (f *Finding) about(value *yamldoc.Node, r role) *Finding {
	f.value, f.role = value, r
	return f
}

// Include runs rules on an input that lies inside the pass's own.
func (c *Pass) Include(in *Input, all ...Rule) {
	inner := Pass{in, c.found}
	for _, rule := range all {
		rule(&inner)
	}
	c.found = inner.found
}

// role says how a finding stands to others about the same value. A value is refused
// by the first finding, in this order, of the roles up to secondSchema.
type role int

const (
	firstSchema role = iota
	cause
	secondSchema
	explanation
	refusal
	ordinary
)

// Run returns what the rules find, whatever their order.
func Run(in *Input, all ...Rule) (findings source.Findings) {
	var c Pass
	c.Include(in, all...)
	byRole := slices.SortedStableFunc(slices.Values(c.found), func(a, b *Finding) int {
		if a.role != b.role || a.role == firstSchema || a.role == secondSchema || a.role == ordinary {
			return cmp.Compare(a.role, b.role)
		}
		// Any fixed order will do among findings that may reword each other.
		return cmp.Or(cmp.Compare(b.Rule.String(), a.Rule.String()), cmp.Compare(a.Message, b.Message))
	})
	refused := map[*yamldoc.Node]*Finding{}
	inDoubt := func(n *yamldoc.Node) bool { return refused[n] != nil || isUnknown(n) }
	kept := map[*Finding]bool{}
	for _, f := range byRole {
		switch first := refused[f.value]; {
		case f.isAboutUnknown() && first == nil, slices.ContainsFunc(f.given, inDoubt):
		case first == nil && f.role == explanation:
		case first == nil, first.role == f.role && (f.role == firstSchema || f.role == secondSchema):
			kept[f] = true
			if f.role <= secondSchema {
				refused[f.value], refused[f.other] = f, f
				delete(refused, nil)
			}
		case f.role != ordinary && f.role != secondSchema && (first.wantsText || !f.ifWantsText):
			first.reword(f)
		}
	}
	for _, f := range c.found {
		if kept[f] && !f.isAboutUnknown() {
			findings = append(findings, f.Finding)
		}
	}
	return findings.SpellPlaceholders()
}

// isAboutUnknown reports whether the text at fault holds a placeholder. A list or a
// map is at fault as such, whatever is in it.
func (f *Finding) isAboutUnknown() bool {
	return (f.value == nil || f.value.IsScalar()) && (!IsKnown(f.value) || f.At.TouchesUnknown())
}

// reword takes the words of a finding that knows more about the same fault.
func (f *Finding) reword(better *Finding) {
	f.Message, f.Hint, f.Related, f.Fix = better.Message, better.Hint, better.Related, better.Fix
	switch {
	case better.Rule == f.Rule:
	case better.ownName:
		f.Rule, f.Also = better.Rule, f.Rule
	default:
		f.Also = better.Rule
	}
}
