package source

import (
	"fmt"
	"slices"

	"github.com/userdata/userdata/diag"
)

// Finding is a problem whose position is not yet resolved and whose secrets are
// not yet masked. Package report turns findings into diagnostics.
type Finding struct {
	At       Span
	Severity diag.Severity
	Rule     string
	Message  string
	Hint     string
	Path     string
}

// Hintf sets the remedy.
func (f *Finding) Hintf(format string, args ...any) *Finding {
	f.Hint = fmt.Sprintf(format, args...)
	return f
}

// Findings collects problems. The zero value is ready to use.
type Findings []Finding

// Errorf adds an error. The result is valid until the next finding is added.
func (l *Findings) Errorf(at Span, rule, format string, args ...any) *Finding {
	return l.add(at, diag.Error, rule, fmt.Sprintf(format, args...))
}

// Warnf adds a warning. The result is valid until the next finding is added.
func (l *Findings) Warnf(at Span, rule, format string, args ...any) *Finding {
	return l.add(at, diag.Warning, rule, fmt.Sprintf(format, args...))
}

// Notef adds a note. The result is valid until the next finding is added.
func (l *Findings) Notef(at Span, rule, format string, args ...any) *Finding {
	return l.add(at, diag.Note, rule, fmt.Sprintf(format, args...))
}

func (l *Findings) add(at Span, severity diag.Severity, rule, message string) *Finding {
	*l = append(*l, Finding{At: at, Severity: severity, Rule: rule, Message: message})
	return &(*l)[len(*l)-1]
}

// Add appends other findings, and reports whether they are free of errors.
func (l *Findings) Add(more Findings) bool {
	*l = append(*l, more...)
	return !more.HasErrors()
}

// HasErrors reports whether any finding is an error.
func (l Findings) HasErrors() bool {
	return slices.ContainsFunc(l, func(f Finding) bool { return f.Severity == diag.Error })
}

// HasLimit reports whether a limit was passed, after which work should stop.
func (l Findings) HasLimit() bool {
	return slices.ContainsFunc(l, func(f Finding) bool { return f.Rule == "limit" })
}
