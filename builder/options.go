package builder

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/userdata/userdata/internal/lint"
	"github.com/userdata/userdata/internal/manifest"
	"github.com/userdata/userdata/internal/payload"
	"github.com/userdata/userdata/internal/source"
	"github.com/userdata/userdata/schema"
)

// Format is the shape of the user-data.
type Format string

const (
	// FormatMIME is a multipart document with one part for each part of the input.
	FormatMIME Format = "mime"
	// FormatCloudConfig is one merged cloud-config, with scripts as files in it.
	FormatCloudConfig Format = "cloud-config"
	// FormatTerraform is, byte for byte, what Terraform's cloudinit_config gives.
	FormatTerraform Format = "terraform"
)

// Layout is how the results are arranged as files.
type Layout string

// LayoutFile is one file of user-data for each host.
const LayoutFile Layout = "file"

// Encoding says how user-data is written. What is left out comes from the
// manifest's output section, and failing that is uncompressed [FormatMIME].
type Encoding struct {
	Format       Format
	Gzip, Base64 *bool
	// Boundary separates MIME parts. The default is "MIMEBOUNDARY".
	Boundary string
}

// Checks says what user-data is checked against.
type Checks struct {
	// Schema replaces the built-in schema.
	Schema *schema.Schema
}

// settings is the outcome of options, manifest and defaults.
type settings struct {
	format       Format
	gzip, base64 bool
	boundary     string
	layout       Layout
	validate     bool
	lint         lint.Options
}

// A resolver picks each setting. A bad option is the caller's error, and a bad
// value in the manifest is a finding.
type resolver struct {
	findings source.Findings
	err      error
}

func (r *resolver) pick(name, option string, written manifest.Setting, fallback string, check func(string) error) string {
	if !written.At.IsZero() {
		if err := check(written.Value); err != nil {
			r.findings.Errorf(written.At, "manifest-value", "%s cannot be %q", name, written.Value).Hintf("%v", err)
		}
	}
	if option == "" {
		return cmp.Or(written.Value, fallback)
	}
	if err := check(option); err != nil && r.err == nil {
		r.err = fmt.Errorf("%s cannot be %q: %w", name, option, err)
	}
	return option
}

func oneOf[T ~string](allowed ...T) func(string) error {
	return func(value string) error {
		if slices.Contains(allowed, T(value)) {
			return nil
		}
		names := make([]string, len(allowed))
		for i, name := range allowed {
			names[i] = string(name)
		}
		return fmt.Errorf("choose from %s", strings.Join(names, ", "))
	}
}

func (r *resolver) settings(opts Options, m *manifest.Manifest) settings {
	out, off := m.Output, false
	s := settings{
		format:   Format(r.pick("format", string(opts.Format), out.Format, string(FormatMIME), oneOf(FormatMIME, FormatCloudConfig, FormatTerraform))),
		boundary: r.pick("boundary", opts.Boundary, out.Boundary, payload.DefaultBoundary, payload.CheckBoundary),
		layout:   Layout(r.pick("layout", string(opts.Layout), out.Layout, string(LayoutFile), oneOf(LayoutFile))),
		gzip:     *cmp.Or(opts.Gzip, out.Gzip, &off),
		base64:   *cmp.Or(opts.Base64, out.Base64, &off),
		validate: !opts.NoValidate,
		lint:     lint.Options{Schema: cmp.Or(opts.Schema, schema.CloudConfig())},
	}
	s.lint.Built = s.format != FormatTerraform
	if s.format == FormatTerraform && s.gzip && r.err == nil {
		r.err = payload.CheckTerraformGzip()
	}
	return s
}
