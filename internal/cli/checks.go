package cli

import (
	"fmt"
	"io"

	"github.com/spf13/pflag"

	"github.com/userdata/userdata/builder"
	"github.com/userdata/userdata/diag"
	"github.com/userdata/userdata/internal/report"
	"github.com/userdata/userdata/internal/source"
	"github.com/userdata/userdata/schema"
)

// checkFlags are the flags that every checking command takes.
type checkFlags struct {
	schemaFile string
	format     string
	strict     bool
}

func (f *checkFlags) define(flags *pflag.FlagSet) {
	flags.StringVar(&f.schemaFile, "schema", "", "check against this official cloud-init schema `FILE`, not the built-in one")
	flags.StringVar(&f.format, "report", "text", "print diagnostics in this `FORMAT`: text or json")
	flags.BoolVar(&f.strict, "strict", false, "fail on warnings too")
}

func (f *checkFlags) checks() (builder.Checks, error) {
	var checks builder.Checks
	if f.format != "text" && f.format != "json" {
		return checks, usagef("--report cannot be %q: choose from text, json", f.format)
	}
	if f.schemaFile == "" {
		return checks, nil
	}
	data, err := source.ReadFile(f.schemaFile)
	if err != nil {
		return checks, err
	}
	if data, err = source.Clean(data); err != nil {
		return checks, fmt.Errorf("cannot read %s: %w", f.schemaFile, err)
	}
	checks.Schema, err = schema.Compile(f.schemaFile, []byte(data))
	return checks, err
}

// forPeople reports whether other lines may stand beside the report.
func (f *checkFlags) forPeople() bool { return f.format == "text" }

// report prints the diagnostics, and returns errFaults if they fail the run.
func (f *checkFlags) report(w io.Writer, list diag.List) error {
	var err error
	if f.forPeople() {
		err = report.Text(w, list, useColour(w))
	} else {
		err = report.JSON(w, list)
	}
	if err == nil && (list.HasErrors() || f.strict && list.Count(diag.Warning) > 0) {
		err = errFaults
	}
	return err
}

// tally gives "2 errors, 1 warning".
func tally(list diag.List) string {
	return count(list.Count(diag.Error), "error") + ", " + count(list.Count(diag.Warning), "warning")
}
