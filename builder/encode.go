package builder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/userdata/userdata/diag"
	"github.com/userdata/userdata/internal/cloudinit/document"
	"github.com/userdata/userdata/internal/cloudinit/payload"
	"github.com/userdata/userdata/internal/manifest"
	"github.com/userdata/userdata/internal/report"
	"github.com/userdata/userdata/internal/rules"
	"github.com/userdata/userdata/internal/source"
)

// Part is one piece of user-data, such as a cloud-config or a script.
type Part struct {
	// ContentType may be empty if the first line of Content gives the type.
	ContentType string
	// Filename decides the order of scripts. By default they run in part order.
	Filename string
	// MergeType leaves the merging of a cloud-config to cloud-init, with this
	// setting. By default lists are appended, maps merged and later values win.
	MergeType string
	Content   string
	// Source names the part in diagnostics. The default is "part 1", "part 2", ...
	Source string
}

// EncodeOptions adjust [Encode]. The zero value gives checked, uncompressed MIME.
type EncodeOptions struct {
	Encoding
	Checks
	// NoValidate reports only the faults that leave nothing to write.
	NoValidate bool
	// Partial says that some parts are not known yet. Encode then gives no user-data,
	// and reports only the faults that no other part can put right.
	Partial bool
}

// Encode assembles parts as a manifest's would be, without evaluating them. The
// user-data is nil if the diagnostics hold an error.
func Encode(parts []Part, opts EncodeOptions) ([]byte, diag.List, error) {
	if len(parts) == 0 && !opts.Partial {
		return nil, nil, errors.New("user-data needs at least one part")
	}
	r := newRecords().resolver(context.Background())
	given := Options{Encoding: opts.Encoding, Checks: opts.Checks, NoValidate: opts.NoValidate}
	a := r.assembler(given, manifest.Setting{}, manifest.Output{}, source.File("user-data", "").All())
	if r.err != nil {
		return nil, nil, r.err
	}
	host := manifest.Host{Incomplete: opts.Partial}
	parts = slices.Clone(parts)
	var findings source.Findings
	for i := range parts {
		p := &parts[i]
		p.Source = cmp.Or(p.Source, fmt.Sprintf("part %d", i+1))
		if part, faults := p.evaluated(a.format); findings.Add(faults) {
			host.Parts = append(host.Parts, part)
		} else {
			host.Incomplete = true
		}
	}
	_, userData, more := a.assemble(&host, nil)
	if findings.Add(more); opts.Partial {
		findings = finalFindings(findings, parts)
	}
	if findings.HasErrors() {
		userData = nil
	}
	return userData, report.Diagnostics(findings, nil), nil
}

func (p Part) evaluated(format Format) (manifest.Part, source.Findings) {
	var findings source.Findings
	text := source.File(p.Source, p.Content)
	if format != FormatTerraform {
		if clean, err := source.Clean(p.Content); err != nil {
			findings.Errorf(text.All(), rules.FileUnreadable, "the content is not text: %v", err)
		} else {
			text = text.Cleaned(clean)
		}
	}
	header := func(name, value string) manifest.Setting {
		if value == "" {
			return manifest.Setting{}
		}
		if strings.ContainsFunc(value, unicode.IsControl) {
			findings.Errorf(text.All(), rules.ManifestControlCharacter, "the %s holds a line break or control character", name).Hintf("keep it to one line")
		}
		return manifest.Setting{Value: value, At: text.All()}
	}
	part := manifest.Part{
		Kind: manifest.Content, At: text.All(), Text: text,
		ContentType: header("content type", p.ContentType),
		Filename:    header("filename", p.Filename),
		MergeType:   header("merge type", p.MergeType),
	}
	return part, findings
}

// rulesOfOnePart are broken by the text of a part, whatever stands beside it.
// Another part may supply a missing key or user, or override a wrong value.
var rulesOfOnePart = []rules.Rule{
	rules.SchemaUnknownKey, rules.YAMLSyntax, rules.JSONSyntax, rules.JinjaSyntax, rules.DuplicateKey, rules.StartLine, rules.Shebang,
}

// finalFindings keeps what no part still to come can put right.
func finalFindings(findings source.Findings, parts []Part) source.Findings {
	return slices.DeleteFunc(findings, func(f source.Finding) bool {
		// The commands of cloud-configs are joined, so only a script's syntax is final.
		brokenScript := f.Rule == rules.ShellSyntax && slices.ContainsFunc(parts, func(p Part) bool {
			return p.Source == f.At.Position().File && payload.IsScript(payload.TypeOf(cmp.Or(p.ContentType, payload.Plain), p.Content))
		})
		return !brokenScript && !slices.Contains(rulesOfOnePart, f.Rule)
	})
}

// Decode returns the parts of user-data in any wrapping, in order and with the
// types that cloud-init gives them. If it cannot be read there are no parts, and
// the diagnostics, which point at name, say why. [Validate] judges the content.
func Decode(name string, data []byte) ([]Part, diag.List) {
	if len(data) > source.MaxSize {
		return nil, report.Diagnostics(source.TooLarge(name), nil)
	}
	doc, findings := document.Open(source.File(name, string(data)))
	if doc == nil {
		return nil, report.Diagnostics(findings, nil)
	}
	parts := make([]Part, len(doc.Parts))
	for i, p := range doc.Parts {
		parts[i] = Part{ContentType: p.Type, Filename: p.Filename.Value, MergeType: p.MergeType.Value, Content: p.Body.Data}
	}
	return parts, nil
}
