package cli

import (
	"fmt"
	"runtime/debug"
	"strings"
)

// release is set by the linker for a release.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "devel"
}

const exitStatuses = "0 fine, 1 the input has errors or differs, 2 the work could not be done"

func overview() string {
	var out strings.Builder
	out.WriteString("userdata builds and checks cloud-init user-data.\n\nUsage:\n  userdata COMMAND [ARGUMENTS] [FLAGS]\n\nCommands:\n")
	for _, c := range commands() {
		fmt.Fprintf(&out, "  %-11s %s\n", c.name, c.summary)
	}
	out.WriteString(`
Examples:
  userdata init web && userdata build web
  userdata validate user-data.yaml

Exit status: ` + exitStatuses + `.
Run 'userdata COMMAND --help' for a command's flags, or 'userdata --version'.
`)
	return out.String()
}

func (c command) help() string {
	flags, _ := c.flags()
	text := fmt.Sprintf("%s.\n\nUsage:\n  userdata %s %s [FLAGS]\n\n%s\n", c.summary, c.name, c.args, c.details)
	if flags.HasFlags() {
		text += "\nFlags:\n" + flags.FlagUsagesWrapped(100)
	}
	return text + "\nExamples:\n  " + strings.ReplaceAll(c.examples, "\n", "\n  ") + "\n"
}
