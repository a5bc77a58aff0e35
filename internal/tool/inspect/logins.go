package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/userdata/userdata/diag"
	"github.com/userdata/userdata/internal/guest"
	"github.com/userdata/userdata/internal/lint/check"
	"github.com/userdata/userdata/internal/lint/outcome"
	"github.com/userdata/userdata/internal/lint/written"
	"github.com/userdata/userdata/internal/rules"
	"github.com/userdata/userdata/internal/source"
)

// Login is the ways into an account. Each answer is "yes", "no" or "unknown".
type Login struct {
	// Name is empty for a default user whose name only the image knows.
	Name        string `json:"name"`
	Key         string `json:"ssh_key"`
	PlatformKey bool   `json:"platform_key"`
	SSHPassword string `json:"ssh_password"`
	Console     string `json:"console_password"`
	Root        string `json:"root"`
}

func word(a guest.Answer) string {
	return [...]string{guest.Unknown: "unknown", guest.Yes: "yes", guest.No: "no"}[a]
}

func (b *Boot) addAccess(access outcome.Access, platform string, mask func(string) string) {
	note := func(format string, args ...any) { b.Notes = append(b.Notes, mask(fmt.Sprintf(format, args...))) }
	for _, l := range access.Logins {
		b.Logins = append(b.Logins, Login{mask(l.Name), word(l.Key), l.PlatformKey, word(l.SSHPassword), word(l.Console), word(l.Root)})
		name := cmp.Or(l.Name, "the default user")
		if l.Bar != nil {
			note("SSH refuses %s: %s (line %d).", name, l.Bar.Reason, l.Bar.At.Position().Line)
		}
		if l.Expired != nil {
			note("The password of %s must be changed at the first login.", name)
		}
	}
	switch {
	case slices.ContainsFunc(b.Logins, func(l Login) bool { return l.PlatformKey }):
		if platform == "proxmox" {
			note("Proxmox gives no key of its own when this is the user snippet.")
		}
	case platform == "gce":
		note("GCE's agent may make further accounts, for the keys in the project's metadata.")
	default:
		note("A key from the platform lets nobody in.")
	}
	if b.SSHPorts = access.Ports; access.Ports != nil {
		note("sshd is set to listen on port %s.", strings.Trim(fmt.Sprint(access.Ports), "[]"))
	}
	if access.Firewall != nil {
		note("The firewall shuts that port (line %d), so nobody gets in over SSH.", access.Firewall.At.Position().Line)
	}
	if access.Open {
		note("Code that is not in the user-data runs too, and may change any of this.")
	}
}

// addSSHDFault qualifies the logins, which rest on the lines of sshd's files that it can read.
func (b *Boot) addSSHDFault(in *check.Input) {
	faults := slices.DeleteFunc(check.Run(in, written.Rules...), func(f source.Finding) bool { return f.Rule != rules.SSHDConfig })
	note := "sshd may refuse or misread a setting (line %d); userdata validate says why."
	if i := slices.IndexFunc(faults, func(f source.Finding) bool { return f.Severity == diag.Error }); i >= 0 {
		faults, note = faults[i:], "sshd refuses a setting (line %d), so once it has read that, nobody gets in over SSH."
	}
	if len(faults) > 0 {
		b.Notes = append(b.Notes, fmt.Sprintf(note, faults[0].At.Position().Line))
	}
}

// way names a way in, or returns "" if it is shut.
func way(answer, name string) string {
	switch answer {
	case word(guest.Yes):
		return name
	case word(guest.Unknown):
		return "perhaps " + name
	}
	return ""
}

func (l Login) overSSH() string {
	ways := []string{way(l.Key, "key"), way(l.SSHPassword, "password")}
	if l.PlatformKey {
		ways = slices.Insert(ways, 0, "the platform's key")
	}
	return cmp.Or(strings.Join(slices.DeleteFunc(ways, func(w string) bool { return w == "" }), ", "), "no")
}
