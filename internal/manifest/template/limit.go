package template

import (
	"reflect"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/userdata/userdata/internal/manifest/template/funcs"
	"github.com/userdata/userdata/internal/rules"
	"github.com/userdata/userdata/internal/source"
)

// The limits of one evaluation, with all the templates that it calls.
const (
	maxSize    = 64 << 20 // bytes rendered
	maxSteps   = 2_000_000
	maxTokens  = 750_000
	callSteps  = 100 // what a nested template counts for
	maxCalls   = 32  // templates inside one another
	maxNesting = 500 // brackets and directives inside one another
)

// BytesPerValue is how much text weighs as much as one value.
const BytesPerValue = 64

// budget is what an evaluation has used. It is never given back, so try() cannot
// hide that it ran out.
type budget struct {
	size, steps int
	exceeded    source.Findings
}

// spend reports whether the evaluation may go on.
func (b *budget) spend(size, steps int, at source.Span) bool {
	b.size, b.steps = b.size+size, b.steps+steps
	switch {
	case b.exceeded != nil:
	case b.size > maxSize:
		b.exceeded.Errorf(at, rules.Limit, "the rendered text exceeds the limit of %d MiB", maxSize>>20).
			Hintf("check the loops, or let the host download large content")
	case b.steps > maxSteps:
		b.exceeded.Errorf(at, rules.Limit, "loops and nested templates exceed the limit of %d steps", maxSteps).
			Hintf("loop over fewer items, or nest fewer loops")
	}
	return b.exceeded == nil
}

func nestingLimit(text *source.Text) (findings source.Findings) {
	findings.Errorf(text.Span(0, 1), rules.Limit, "brackets and directives nest beyond the limit of %d levels", maxNesting).
		Hintf("check that each one is closed")
	return findings
}

// runVariable carries the run through HCL's evaluation. No expression can spell it.
const runVariable = " run"

var runType = cty.Capsule("run", reflect.TypeFor[run]())

// hooked is a part of an expression whose value passes through a function of ours
// when HCL evaluates it. Once the budget is spent, it is unknown.
type hooked struct {
	hclsyntax.Expression
	hook func(r *run, value cty.Value, at hcl.Range) cty.Value
}

func (h hooked) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if r := runOf(ctx); r.budget.exceeded == nil {
		value, diags := h.Expression.Value(ctx)
		if value = h.hook(r, value, h.Range()); r.budget.exceeded == nil {
			return value, diags
		}
	}
	return cty.DynamicVal, nil
}

// chargeRounds is the hook of a loop's collection.
func (r *run) chargeRounds(collection cty.Value, at hcl.Range) cty.Value {
	if collection.IsKnown() && !collection.IsNull() && collection.CanIterateElements() {
		r.budget.spend(0, collection.LengthInt(), r.span(at))
	}
	return collection
}

// chargeSize is the hook of a loop's body.
func (r *run) chargeSize(value cty.Value, at hcl.Range) cty.Value {
	r.weigh(value, at)
	return value
}

// chargeText is the hook of an interpolation in a quoted string. It spells a number,
// which takes cty many times as long.
func (r *run) chargeText(value cty.Value, at hcl.Range) cty.Value {
	if value.Type() == cty.Number {
		if text, ok := (Value{val: value}).text(); ok {
			value = cty.StringVal(text)
		}
	}
	return r.chargeSize(value, at)
}

// weigh charges the text of a value and the values inside it.
func (r *run) weigh(value cty.Value, at hcl.Range) (size funcs.Size, ok bool) {
	size.Add(value, maxSteps)
	return size, r.budget.spend(size.Bytes, size.Values-1, r.span(at))
}

func runOf(ctx *hcl.EvalContext) *run {
	for ; ; ctx = ctx.Parent() {
		if carried, ok := ctx.Variables[runVariable]; ok {
			return carried.EncapsulatedValue().(*run)
		}
	}
}

// checkLength estimates the tokens of a text before HCL keeps them all: the lines
// of literal text, and the words and signs of code. Code starts at depth 1.
func checkLength(text *source.Text, depth int) (findings source.Findings) {
	if len(text.Data) <= maxTokens {
		return nil
	}
	outer, tokens, previous := depth, 0, byte(0)
	for _, c := range []byte(text.Data) {
		switch {
		case c == '{' && (depth > 0 || previous == '$' || previous == '%'):
			depth++
		case c == '}' && depth > outer:
			depth--
		}
		if c == '\n' || c == '$' || c == '%' || depth > 0 && c != ' ' && (!inWord(c) || !inWord(previous)) {
			tokens++
		}
		previous = c
	}
	if tokens > maxTokens {
		findings.Errorf(text.All(), rules.Limit, "the text has more lines, words and signs than the limit of %d", maxTokens).
			Hintf("give large data as JSON, or as a file that is not a template")
	}
	return findings
}

func inWord(c byte) bool {
	return c == '_' || c >= utf8.RuneSelf || unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c))
}

// Weight returns how many values v amounts to when it is written out. It stops
// counting once that is more than any limit allows.
func (v Value) Weight() int {
	if v.parts == nil {
		var size funcs.Size
		size.Add(v.cty(), maxSteps)
		return size.Values + size.Bytes/BytesPerValue
	}
	weight := int(v.parts.weight.Load())
	if weight == 0 {
		weight = 1
		for _, entry := range v.parts.entries {
			if weight += entry.Value.Weight(); weight > maxSteps {
				break
			}
		}
		if v.parts.entries == nil {
			for _, field := range v.parts.fields {
				if weight += field.Weight(); weight > maxSteps {
					break
				}
			}
		}
		v.parts.weight.Store(int64(weight))
	}
	return weight
}

// Shared reports whether v was picked out of a scope, and so took no new memory.
func (v Value) Shared() bool { return v.parts != nil && !v.fresh }
