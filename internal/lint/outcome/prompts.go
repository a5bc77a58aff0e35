package outcome

import (
	"slices"

	"github.com/userdata/userdata/internal/guest"
	"github.com/userdata/userdata/internal/lint/check"
	"github.com/userdata/userdata/internal/lint/script"
	"github.com/userdata/userdata/internal/rules"
)

// checkPrompts reports a program that needs a person. lint/shell does so for package managers.
func checkPrompts(c *check.Pass, b *boot) {
	for _, step := range b.commands {
		cmd := step.Command
		if hint := unattended(cmd); hint != "" && !step.IsFed() && !isOpen(cmd) && !has(cmd, "--help --version") {
			c.Warnf(place(step), rules.ShellPrompt, "%s waits for a person to type, and there is no input at boot, so it does not do its work", cmd.Program()).Hintf("%s", hint)
		}
	}
}

// unattended returns what to write in place of a command that needs a person, or "".
func unattended(cmd *guest.Command) string {
	flag := func(letter rune) bool { return script.HasFlag(cmd.Args, letter) }
	isPlain := func() bool { return len(operands(cmd)) == len(cmd.Args)-1 }
	switch name := cmd.Program(); {
	case name == "passwd" && isPlain():
		return "use the chpasswd key, or pipe NAME:PASSWORD into chpasswd"
	case len(cmd.Args) == 2 && check.IsOneOf(name, "vi vim nano") && isPlain(), name == "visudo" && len(cmd.Args) == 1, name == "crontab" && flag('e'):
		return "write the file with write_files, or change it with sed"
	case len(cmd.Args) == 2 && check.IsOneOf(name, "fdisk gdisk cfdisk") && isPlain():
		return "use disk_setup, or parted -s"
	case len(cmd.Args) == 1 && check.IsOneOf(name, "mysql_secure_installation mariadb-secure-installation"):
		return "run its SQL statements with mysql -e"
	case name == "ssh-keygen" && !flag('f') && (len(cmd.Args) == 1 || has(cmd, "-t")) && !has(cmd, "-A"):
		return `add -f FILE -N ""`
	case name == "aws" && slices.Equal(cmd.Args[1:], []string{"configure"}):
		return "write aws configure set NAME VALUE"
	}
	return ""
}
