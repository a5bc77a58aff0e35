package builder

import (
	"github.com/userdata/userdata/diag"
	"github.com/userdata/userdata/internal/document"
	"github.com/userdata/userdata/internal/lint"
	"github.com/userdata/userdata/internal/manifest"
	"github.com/userdata/userdata/internal/report"
	"github.com/userdata/userdata/internal/source"
)

// ValidateOptions adjust [Validate].
type ValidateOptions struct {
	Checks
}

// Validate checks existing user-data. name is the file that diagnostics point at.
func Validate(name string, data []byte, opts ValidateOptions) (diag.List, error) {
	var r resolver
	s := r.settings(Options{Checks: opts.Checks}, &manifest.Manifest{})
	if r.err != nil {
		return nil, r.err
	}
	s.lint.Built = false
	doc, findings := document.Read(source.File(name, string(data)))
	findings.Add(lint.Check(doc, s.lint))
	return report.Diagnostics(findings, nil), nil
}
