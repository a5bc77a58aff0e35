package guest

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/userdata/userdata/internal/cloudinit/document"
	"github.com/userdata/userdata/internal/source"
	"github.com/userdata/userdata/internal/words"
	"github.com/userdata/userdata/internal/yamldoc"
)

// Boot is all that decides what a first boot does.
type Boot struct {
	Image     *Image
	Platform  string
	Installed Installed
	// Config is the merged cloud-config, and Files and Users are read from it.
	Config  *yamldoc.Node
	Files   []document.File
	Users   Users
	Scripts []Script
	Shell   Shell
	// MayHide reports whether there may be more under some top-level keys than can be
	// seen, or with no keys whether whole settings may be missing.
	MayHide func(keys ...string) bool
}

// Installed is what an installer leaves on a machine.
type Installed struct {
	User     string
	Packages []*yamldoc.Node
	// Commands run last, in the installer, which has the machine's disk at /target.
	Commands []*source.Text
}

// Script is a script that cloud-init is given.
type Script struct {
	// Module is as in [Step].
	Module string
	// Name decides its turn among the scripts of its module.
	Name string
	Text *source.Text
	// Shell is "" if its first line names the interpreter.
	Shell string
}

// usualModules is the order of cloud-init's own cloud.cfg, less what has no settings.
var usualModules = Modules{
	Init: []string{
		"bootcmd", "write_files", "growpart", "resizefs", "disk_setup", "mounts", "set_hostname", "update_etc_hosts", "ca_certs", "rsyslog",
		"users_groups", "ssh", "set_passwords",
	},
	Config: []string{
		"wireguard", "snap", "ssh_import_id", "keyboard", "locale", "rh_subscription", "yum_add_repo", "apt_configure", "ubuntu_pro", "ntp", "timezone",
	},
	Final: []string{
		"package_update_upgrade_install", "fan", "landscape", "lxd", "ubuntu_drivers", "write_files_deferred", "puppet", "chef", "ansible", "mcollective",
		"salt_minion", "scripts_per_once", "scripts_per_boot", "scripts_per_instance", "scripts_user", "phone_home", "final_message", "power_state_change",
	},
}

// walk is a machine in the making.
type walk struct {
	Boot
	m *Machine
	// programs is the table of that name, whose own entries need it.
	programs func() map[string]func(*run) Result
	// step is the one being done.
	step  *Step
	stage Stage
	// module is the one being run.
	module string
	// branch is nil while commands certainly run.
	branch *branch
	// followed holds the scripts that have been run.
	followed map[*source.Text]bool
	// changedFiles holds the paths that a step has written, edited or removed. Most others are folders.
	changedFiles []string
	spent        int
}

// Follow works out what a boot does.
func Follow(b Boot) *Machine {
	const usual = 24 // Most boots then need not grow these.
	m := &Machine{
		Image: b.Image, Steps: make([]*Step, 0, usual), paths: make([]string, 0, usual/2),
		children: map[string][]string{}, baseNames: make(map[string]bool, usual),
	}
	w := &walk{Boot: b, programs: programs, m: m, followed: map[*source.Text]bool{}, stage: Install}
	w.install()
	w.stage = Init
	if b.MayHide() {
		w.module = "boothook"
		w.begin(nil, "")
		w.doAnything()
	}
	w.runScripts("boothook")
	modules := b.Image.Modules
	if !modules.Complete {
		modules = usualModules
	}
	m.starts = make([]moduleStart, 0, len(modules.Init)+len(modules.Config)+len(modules.Final))
	for i, names := range [][]string{modules.Init, modules.Config, modules.Final} {
		w.stage = []Stage{Init, Config, Final}[i]
		for _, name := range names {
			m.starts = append(m.starts, moduleStart{name, len(w.m.Steps)})
			w.runModule(name)
		}
	}
	steps := w.m.Steps
	w.runTheRest()
	w.m.Steps = slices.Clip(steps)
	return w.m
}

// begin starts a step, which is about a node if that is not nil.
func (w *walk) begin(node *yamldoc.Node, name string) {
	w.step = &Step{Index: len(w.m.Steps), Stage: w.stage, Module: w.module, Node: node, Name: name, Unsure: w.branch != nil, branch: w.branch}
	if node != nil {
		w.step.At = node.At
	}
	w.m.Steps = append(w.m.Steps, w.step)
}

// now is the state with what the present step has done so far.
func (w *walk) now() State { return State{w.m, forever} }

// doubt records that the present step may have added anything to some subjects.
func (w *walk) doubt(about ...subject) {
	for _, s := range about {
		if all := w.m.doubts[s]; len(all) == 0 || all[len(all)-1] != w.step {
			w.m.doubts[s] = append(all, w.step)
		}
	}
}

func (w *walk) doAnything() {
	w.step.Opaque = true
	w.doubt(ofAccounts, ofCommands, ofFiles, ofMounts, ofPackages, ofUnits)
}

// make records that the present step makes something, unless it is there.
func (w *walk) make(f *Fact) {
	if f.Answer != Yes {
		*f = Fact{w.become(f.Answer, Yes), w.step}
	}
}

// become returns what an answer is once the present step, which may not run, has changed it.
func (w *walk) become(was, is Answer) Answer { return changed(w, was, is, Unknown) }

func changed[T comparable](w *walk, was, is, unknown T) T {
	if w.step.Unsure {
		return agreed(was, is, unknown)
	}
	return is
}

// Loops, functions and edits can make much work of little text. Its unit is a byte copied.
const (
	mostWork      = 32 << 20
	costOfCommand = 1000
	costOfFile    = 100
)

// afford reports whether there is room for more work. Once there is not, anything may happen.
func (w *walk) afford(cost int) bool {
	if w.spent += cost; w.spent > mostWork && w.m.gaveUp == nil {
		if w.step == nil {
			w.begin(nil, "")
		}
		w.m.gaveUp = w.step
		w.doAnything()
	}
	return w.spent <= mostWork
}

func (w *walk) install() {
	w.module = "installer"
	if name := w.Installed.User; name != "" {
		w.begin(nil, name)
		w.addUser(User{Name: name, Groups: []string{"sudo"}, PrimaryGroup: name, Shell: "/bin/bash", Home: "/home/" + name, Password: Yes, Locked: No}, true, true)
	}
	w.installPackages(w.Installed.Packages)
	for _, text := range w.Installed.Commands {
		p := w.newProcess()
		p.inInstaller = true
		p.follow(text, "sh", nil)
	}
	w.runScripts("installer")
}

// scriptFolder returns the folder whose programs a module runs, or "".
func scriptFolder(module string) string {
	if frequency, ok := strings.CutPrefix(module, "scripts_per_"); ok {
		return "/var/lib/cloud/scripts/per-" + frequency
	}
	if module == "scripts_user" {
		return "/var/lib/cloud/instance/scripts"
	}
	return ""
}

// runScripts runs the scripts of a module, with those that were written into its folder.
func (w *walk) runScripts(module string) {
	var all []Script
	for _, s := range w.Scripts {
		if s.Module == module || s.Module == "runcmd" && module == "scripts_user" {
			all = append(all, s)
		}
	}
	if folder := scriptFolder(module); folder != "" {
		for _, f := range w.now().Folder(folder) {
			if f.Mode&0o111 != 0 {
				all = append(all, Script{Module: module, Name: path.Base(f.Path), Text: f.Content})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Script) int { return cmp.Compare(a.Name, b.Name) })
	for _, s := range all {
		w.module = s.Module
		w.newProcess().follow(s.Text, s.Shell, []source.Span{})
	}
}

// runTheRest follows the written scripts that nothing was seen to run. A unit, cron or a person may.
func (w *walk) runTheRest() {
	w.stage, w.module = Later, ""
	var rest []*source.Text
	for _, name := range w.now().changedPaths() {
		for _, d := range w.now().File(name).Drafts {
			if strings.HasPrefix(d.Content.Data, "#!") && !w.followed[d.Content] && !words.IsOneOf(path.Ext(name), ".j2 .tmpl .tpl .tftpl .erb .in") {
				rest = append(rest, d.Content)
			}
		}
	}
	for _, text := range rest {
		p := w.newProcess()
		p.dir = unknownDir
		end := p.Maybe()
		p.follow(text, "", nil)
		end()
	}
}
