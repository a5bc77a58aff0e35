package builder

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/userdata/userdata/internal/cloudinit/document"
	"github.com/userdata/userdata/internal/guest"
	"github.com/userdata/userdata/internal/lint"
	"github.com/userdata/userdata/internal/manifest"
	"github.com/userdata/userdata/internal/parallel"
	"github.com/userdata/userdata/internal/report"
	"github.com/userdata/userdata/internal/rules"
	"github.com/userdata/userdata/internal/source"
	"github.com/userdata/userdata/internal/suggest"
	"github.com/userdata/userdata/schema"
)

// Checks says what user-data is checked against.
type Checks struct {
	// Schema replaces the built-in schema.
	Schema *schema.Schema
	// CloudInit is a release, such as "24.4", an image name, such as "debian-12", or
	// the path of a record from `userdata probe`, which ends in ".json". The default
	// is the newest release known.
	CloudInit string
	// Platform adds the size limit and encodings of one of the [Platforms].
	Platform string
	// Ignore names rules to silence. An error that leaves nothing to write stays.
	Ignore []string
}

// Platforms returns the names that [Checks] takes as its Platform.
func Platforms() []string { return lint.Platforms() }

// A checker judges user-data, whether it was read or built.
type checker struct {
	lint     lint.Options
	platform string
	ignorer  *report.Ignorer
}

// checker resolves checks against what a manifest, if there is one, says.
func (r *resolver) checker(checks Checks, cloudInit, platform manifest.Setting) checker {
	c := checker{
		platform: r.pick("platform", checks.Platform, platform, "", oneOf(Platforms()...)),
		ignorer:  &report.Ignorer{Rules: checks.Ignore},
	}
	resolveWith := func(read recordReader) func(string) error {
		return func(name string) (err error) {
			c.lint.Target, c.lint.Image, err = guest.Resolve(name, read)
			return err
		}
	}
	r.pick("cloud_init", "", cloudInit, "", resolveWith(r.writtenRecord))
	r.pick("cloud_init", checks.CloudInit, manifest.Setting{}, "", resolveWith(r.givenRecord))
	c.lint.Platform = c.platform
	c.lint.Schema = cmp.Or(checks.Schema, schema.CloudConfig()).For(c.lint.Target)
	for _, name := range checks.Ignore {
		r.pick("ignore", name, manifest.Setting{}, "", checkRuleName)
	}
	return c
}

func checkRuleName(name string) error {
	if _, ok := rules.Named(name); ok {
		return nil
	}
	if meant := suggest.Closest(name, rules.Names()); meant != "" {
		return fmt.Errorf("did you mean %s?", meant)
	}
	return errors.New("there is no such rule")
}

// in returns the checker for a task that runs in a lane, which may be nil.
func (c checker) in(lane *parallel.Lane) checker {
	c.lint.Lane = lane
	return c
}

// check judges a document and the bytes that carry it, which are blamed on at.
func (c checker) check(doc *document.Document, data []byte, at source.Span) source.Findings {
	findings := lint.Check(doc, c.lint)
	findings.Add(lint.CheckPlatformFor(c.lint.Target, c.platform, data, at))
	return findings
}

// over returns the checks with their gaps filled from others. Silenced rules add up.
func (c Checks) over(others Checks) Checks {
	c.CloudInit, c.Platform = cmp.Or(c.CloudInit, others.CloudInit), cmp.Or(c.Platform, others.Platform)
	c.Ignore = slices.Concat(c.Ignore, others.Ignore)
	return c
}
