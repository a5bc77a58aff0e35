package cli

import (
	"context"
	"io"

	"github.com/spf13/pflag"

	"github.com/userdata/userdata/builder"
	"github.com/userdata/userdata/diag"
	"github.com/userdata/userdata/internal/source"
)

func validateCommand() command {
	return command{
		name: "validate", args: "FILE...", summary: "Check existing user-data",
		details: "Checks each #cloud-config file against the schema, offline. - is standard input.",
		examples: `userdata validate user-data.yaml
userdata validate --report json web.yaml db.yaml`,
		define: func(flags *pflag.FlagSet) action {
			var f checkFlags
			f.define(flags)
			return func(_ context.Context, con console, args []string) error { return validate(con, &f, args) }
		},
	}
}

func validate(con console, f *checkFlags, paths []string) error {
	if len(paths) == 0 {
		return usagef("name a file to check, or - for standard input")
	}
	checks, err := f.checks()
	if err != nil {
		return err
	}
	var all diag.List
	for _, path := range paths {
		name, data, err := con.read(path)
		if err != nil {
			return err
		}
		list, err := builder.Validate(name, data, builder.ValidateOptions{Checks: checks})
		if err != nil {
			return err
		}
		all = append(all, list...)
	}
	return f.report(con.stdout, all)
}

// read returns a file, or standard input for "-", with its name for messages.
func (con console) read(path string) (name string, data []byte, err error) {
	if path == "-" {
		data, err = io.ReadAll(con.stdin)
		return "<stdin>", data, err
	}
	text, err := source.ReadFile(path)
	return path, []byte(text), err
}
