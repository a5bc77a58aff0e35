package image

import (
	"cmp"
	"slices"
	"strings"

	"github.com/userdata/userdata/internal/guest"
	"github.com/userdata/userdata/internal/lint/check"
	"github.com/userdata/userdata/internal/mend"
	"github.com/userdata/userdata/internal/rules"
	"github.com/userdata/userdata/internal/source"
	"github.com/userdata/userdata/internal/suggest"
	"github.com/userdata/userdata/internal/yamldoc"
)

// kind is a kind of thing that a step may need.
type kind struct {
	noun string
	rule rules.Rule
	list guest.List
	ask  func(guest.State, string) guest.Fact
	// twins are pairs DEBIAN=REDHAT of names for the same thing.
	twins string
	// beyondDoubt says that no installer brings the other family's names.
	beyondDoubt bool
	// gone are names that nothing brings to an image that lacks them.
	gone string
	// remedy is the hint if nothing better is known.
	remedy string
	// reported holds the names that have had their finding.
	reported map[string]bool
}

// twin returns what a family calls a name of the other family, or "".
func twin(twins string, family guest.Family, name string) string {
	for pair := range strings.FieldsSeq(twins) {
		debian, redHat, _ := strings.Cut(pair, "=")
		if family == guest.Debian && name == redHat {
			return debian
		}
		if family == guest.RedHat && name == debian {
			return redHat
		}
	}
	return ""
}

// trusts reports whether a list describes the machine well enough to say alone that something
// is missing. Some platforms build images of their own, with more in them.
func trusts(c *check.Pass, list guest.List) bool {
	return list.Complete || c.Image.Name != "" && !check.IsOneOf(c.Platform, "hetzner digitalocean")
}

// need reports a thing that is not there when a step needs it, once, and returns the finding or nil.
func (k *kind) need(c *check.Pass, step *guest.Step, name string, at func() source.Span) *check.Finding {
	if name == "" || k.reported[name] || k.list.Has(name) != guest.No {
		return nil
	}
	m := c.Machine()
	now, end, ours := k.ask(m.Before(step.Index), name), k.ask(m.End(), name), twin(k.twins, c.Image.Family, name)
	if now.Answer == guest.Unknown && check.IsOneOf(name, k.gone) {
		now = guest.Fact{Answer: guest.No}
	}
	var f *check.Finding
	switch {
	case now.Answer == guest.Yes, now.Answer == guest.Unknown && (ours == "" || !k.beyondDoubt):
		return nil
	case end.Answer == guest.Yes && end.By != nil && end.By.Index > step.Index:
		f = c.Warnf(at(), k.rule, "the %s %s is not there yet, so this fails on the first boot", k.noun, name)
		f.Hintf("%s", moveAfter(step, end.By)).Relate(end.By.At, "it comes with this")
	case ours != "":
		f = c.Warnf(at(), k.rule, "%s has no %s %s, so this fails", c.Image.Name, k.noun, name)
		f.Hintf("use %s there", ours).Guess("write "+ours, rename(f.At, name, ours)...)
	case now.By == nil && trusts(c, k.list):
		f = c.Warnf(at(), k.rule, "%s has no %s %s and nothing before this provides it, so this fails", c.Image.Name, k.noun, name)
		meant := nearName(name, k.list)
		if f.Given(providerKeys(c)...).Hintf("%s", cmp.Or(advice[name], didYouMean(meant), k.remedy)); advice[name] == "" {
			f.Guess("write "+meant, rename(f.At, name, meant)...)
		}
	default:
		return nil
	}
	if k.reported == nil {
		k.reported = map[string]bool{}
	}
	k.reported[name] = true
	return f
}

// needWord is [kind.need] for a word of a command.
func (k *kind) needWord(c *check.Pass, step *guest.Step, name string) *check.Finding {
	return k.need(c, step, name, func() source.Span { return wordAt(step, strings.TrimSuffix(name, ".service")) })
}

// providerKeys returns the keys that provide things, or are meant to. A fault in one explains what is missing.
func providerKeys(c *check.Pass) (keys []*yamldoc.Node) {
	for _, p := range c.Config.Map() {
		if suggest.Closest(p.Key.Text, []string{"packages", "write_files", "users", "groups", "bootcmd", "runcmd"}) != "" {
			keys = append(keys, p.Key)
		}
	}
	return keys
}

func moveAfter(step, provider *guest.Step) string {
	if step.Stage == guest.Init && provider.Module != step.Module {
		return "move this to runcmd, which runs after users, packages and files"
	}
	return "move this after what provides it"
}

// nearName returns a name that is a slip of the hand away, if the list is whole.
func nearName(name string, list guest.List) string {
	if !list.Complete {
		return ""
	}
	// A list of packages is too long to compare with all of it.
	from, _ := slices.BinarySearch(list.Names, name[:1])
	var near []string
	for _, other := range list.Names[from:] {
		if other[0] != name[0] {
			break
		}
		if len(other) <= len(name)+2 && len(name) <= len(other)+2 {
			near = append(near, other)
		}
	}
	return suggest.Closest(name, near)
}

func didYouMean(meant string) string {
	if meant == "" {
		return ""
	}
	return "did you mean " + meant + "?"
}

// advice is for commands and packages that have gone, or never were in a distribution.
var advice = map[string]string{
	"amazon-linux-extras":        "only Amazon Linux 2 has it; install the package with dnf",
	"apt-key":                    "put the key in /etc/apt/keyrings, and name it with signed-by in the source",
	"add-apt-repository":         "add the source under apt.sources",
	"apt-add-repository":         "add the source under apt.sources",
	"python":                     "write python3",
	"python-pip":                 "write python3-pip",
	"netcat":                     "write netcat-openbsd",
	"mysql-server":               "write default-mysql-server, which is MariaDB, or add MySQL's repository",
	"mysql-client":               "write default-mysql-client",
	"ntp":                        "write chrony or ntpsec",
	"software-properties-common": "leave it out",
	"apt-transport-https":        "leave it out",
	"epel-release":               "leave it out: EPEL is for RHEL and its rebuilds",
}

// rename replaces a name, which for a service may be written without its suffix.
func rename(at source.Span, name, meant string) mend.Edits {
	if !strings.Contains(at.String(), ".service") {
		name, meant = strings.TrimSuffix(name, ".service"), strings.TrimSuffix(meant, ".service")
	}
	return mend.Word(at, name, meant)
}
