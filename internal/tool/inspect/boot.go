package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/userdata/userdata/internal/cloudinit/document"
	"github.com/userdata/userdata/internal/guest"
	"github.com/userdata/userdata/internal/lint/check"
	"github.com/userdata/userdata/internal/lint/outcome"
	"github.com/userdata/userdata/internal/report"
	"github.com/userdata/userdata/internal/secret"
	"github.com/userdata/userdata/internal/source"
	"github.com/userdata/userdata/internal/yamldoc"
)

// Boot is a first boot as the model of the guest expects it. It holds names, and no content or secret.
type Boot struct {
	Steps  []BootStep `json:"steps"`
	Logins []Login    `json:"logins"`
	// SSHPorts is null if they are not known.
	SSHPorts []int    `json:"ssh_ports"`
	Notes    []string `json:"notes"`
}

// BootStep is a command, or an item of a module.
type BootStep struct {
	Stage  guest.Stage `json:"stage"`
	Module string      `json:"module"`
	// File is empty, and Line 0, for what the image asks for.
	File   string `json:"file"`
	Line   int    `json:"line"`
	Action string `json:"action"`
	// Depth counts the commands whose script this one is in.
	Depth       int  `json:"depth"`
	Conditional bool `json:"conditional"`
	Followed    bool `json:"followed"`
}

// NewBoot follows the boot of a document.
func NewBoot(doc *document.Document, opts check.Options) *Boot {
	in := check.NewInput(doc, opts, guest.Installed{})
	boot, mask := &Boot{Steps: []BootStep{}, Logins: []Login{}, Notes: []string{}}, maskerOf(doc)
	for _, step := range in.Machine().Steps {
		action := describeStep(step)
		if action == "" {
			continue
		}
		s := BootStep{Stage: step.Stage, Module: step.Module, Action: mask(action), Conditional: step.Unsure, Followed: !step.Opaque}
		if !step.At.IsZero() {
			s.File, s.Line = step.At.Position().File, step.At.Position().Line
		}
		for caller := step.Caller; caller != nil; caller = caller.Caller {
			s.Depth++
		}
		boot.Steps = append(boot.Steps, s)
	}
	boot.addAccess(outcome.Logins(in), opts.Platform, mask)
	boot.addSSHDFault(in)
	return boot
}

// maskerOf returns a function that hides whatever a document calls a secret, wherever else it turns up.
func maskerOf(doc *document.Document) func(string) string {
	var all strings.Builder
	for _, p := range doc.Parts {
		all.WriteString(source.EndLine(p.Body.Data))
	}
	return new(secret.Masker).Read(all.String()).Mask
}

// describeStep returns "" for a step that only concerns the shell.
func describeStep(step *guest.Step) string {
	if step.Command != nil {
		return describeCommand(step.Command)
	}
	verb := map[string]string{
		"write_files": "write", "write_files_deferred": "write", "mounts": "mount", "users_groups": "create", "package_update_upgrade_install": "install",
		"ssh": "give keys to", "ssh_import_id": "import keys for", "set_passwords": "set the password of",
	}[step.Module]
	switch {
	case step.Name != "":
		return verb + " " + step.Name
	case step.Module == "users_groups" && step.Node == nil, step.Module == "ssh", step.Module == "ssh_import_id":
		return verb + " the default user"
	case step.Module == "set_passwords" && step.Node.Is(yamldoc.Bool):
		return "apply ssh_pwauth"
	case step.Node == nil:
		return "what only the machine can know"
	}
	return "apply its settings"
}

// plainPrograms take names and paths. Any other may be given a secret, so its arguments are left out.
const plainPrograms = `systemctl service apt apt-get dnf yum zypper apk snap mkdir touch rm cp mv ln chmod chown tee cd modprobe swapon swapoff
	umount ufw groupadd reboot shutdown sleep netplan`

func describeCommand(cmd *guest.Command) string {
	name := cmd.Program()
	files := slices.DeleteFunc(slices.Clone(cmd.Writes), func(file string) bool { return strings.HasPrefix(file, "/dev/") })
	if len(files) == 0 && (len(cmd.Args) == 0 || check.IsOneOf(name, "echo printf set export local true : [ test")) {
		return ""
	}
	var words []string
	for i, arg := range cmd.Args {
		isName := arg != "" && !strings.ContainsAny(arg, "=@ \n") && !strings.Contains(arg, "://")
		isEdited := name == "sed" && i == len(cmd.Args)-1 && i > 2 && strings.HasPrefix(arg, "/")
		switch {
		case isName && (i == 0 || isEdited || slices.Contains(strings.Fields(plainPrograms), name)):
			words = append(words, arg)
		case len(words) == 0 || words[len(words)-1] != "...":
			words = append(words, "...")
		}
	}
	for _, file := range files {
		words = append(words, "into", file)
	}
	if cmd.Background {
		words = append(words, "&")
	}
	return strings.Join(words, " ")
}

// String shows the steps, and then who can log in.
func (b *Boot) String() string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	row := func(cells ...string) {
		for i := range cells {
			cells[i] = report.Visible(cells[i])
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	row("STAGE", "MODULE", "LINE", "STEP")
	var last BootStep
	for _, s := range b.Steps {
		stage, module, line, action := string(s.Stage), s.Module, "-", strings.Repeat("  ", s.Depth)+s.Action
		if s.Stage == last.Stage {
			if stage = ""; s.Module == last.Module {
				module = ""
			}
		}
		if s.Line > 0 {
			line = fmt.Sprint(s.Line)
		}
		if s.Conditional {
			action += "  (may not run)"
		}
		if !s.Followed {
			action += "  (not followed)"
		}
		row(stage, module, line, action)
		last = s
	}
	if row(); len(b.Logins) == 0 {
		row("Nobody can log in: no account has a key or a password.")
	} else {
		row("LOGIN", "OVER SSH", "AT THE CONSOLE", "BECOMES ROOT")
	}
	for _, l := range b.Logins {
		row(cmp.Or(l.Name, "(the default user)"), l.overSSH(), cmp.Or(way(l.Console, "password"), "no"), l.Root)
	}
	_ = table.Flush() // A builder takes everything.
	for i, note := range b.Notes {
		if i == 0 {
			out.WriteString("\n")
		}
		out.WriteString(report.Visible(note) + "\n")
	}
	return out.String()
}
