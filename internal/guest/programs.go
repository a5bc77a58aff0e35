package guest

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/userdata/userdata/internal/source"
	"github.com/userdata/userdata/internal/words"
)

// programs holds what each known program does. Any other may do anything.
var programs = sync.OnceValue(func() map[string]func(*run) Result {
	all := map[string]func(*run) Result{}
	add := func(names string, do func(*run) Result) {
		for name := range strings.FieldsSeq(names) {
			all[name] = do
		}
	}
	// does is for a program whose output is not known, and which succeeds.
	does := func(names string, do func(*run)) {
		add(names, func(r *run) Result { do(r); return Result{Succeeds: Yes} })
	}
	add("echo", (*run).echo)
	add("printf", (*run).printf)
	add("cat", (*run).cat)
	add("tee", (*run).tee)
	add("sed", (*run).sed)
	add("base64", (*run).base64)
	add("true :", func(r *run) Result { return Result{source.Generated("", r.At), Yes} })
	add("false", func(*run) Result { return Result{Succeeds: No} })
	add("test [ id getent which command type hash", (*run).test)
	add("sh bash dash", (*run).runShell)
	add("su runuser", (*run).su)
	add("systemctl", (*run).systemctl)
	does("service", (*run).service)
	does(". source eval", (*run).source)
	does("cd pushd popd umask export declare local readonly typeset unset read", (*run).builtin)
	does("useradd adduser", (*run).useradd)
	does("usermod", (*run).usermod)
	does("groupadd addgroup groupdel delgroup userdel deluser gpasswd", (*run).groupadd)
	does("passwd chpasswd chsh", (*run).passwd)
	does("apt apt-get aptitude dnf yum microdnf tdnf zypper apk", (*run).packageManager)
	does("snap pip pip3 pipx npm gem cargo go", (*run).otherManager)
	does("cp mv install", (*run).copy)
	does("ln", (*run).link)
	does("mkdir touch", (*run).mkdir)
	does("rm rmdir unlink shred", (*run).rm)
	does("chmod", (*run).chmod)
	does("chown chgrp", (*run).chown)
	does("curl wget", (*run).download)
	does("mount umount", (*run).mountCommand)
	does("find", (*run).find)
	does("tar unzip git rsync scp gunzip gzip bunzip2 xz unxz zstd 7z", func(r *run) { r.unpack() })
	does("perl python python3 ruby ed ex vi vim patch rename", func(r *run) { r.editOperands(); r.doAnything() })
	does("awk gawk dos2unix sponge truncate yq crudini augtool gomplate j2 jinja2 m4 dd fallocate mkswap gpg openssl ssh-keygen", func(r *run) {
		r.editOperands()
		r.doubt(ofFiles)
	})
	does("ssh-import-id ssh-import-id-gh ssh-import-id-lp", func(r *run) { r.doubt(ofKeys) })
	does(`sleep set shift wait sync date logger exit return break continue exec ulimit sysctl modprobe swapon swapoff hostnamectl timedatectl
		localectl locale-gen update-locale update-grub update-initramfs update-ca-certificates update-ca-trust ldconfig ufw firewall-cmd iptables
		ip6tables iptables-save iptables-restore nft ip netplan nmcli networkctl resolvectl dhclient setenforce setsebool semanage restorecon chcon
		mkfs mkfs.ext4 mkfs.xfs mkfs.btrfs mkfs.vfat parted sgdisk sfdisk partprobe wipefs growpart resize2fs xfs_growfs pvcreate vgcreate lvcreate
		pvresize lvextend udevadm apt-mark apt-key add-apt-repository debconf-set-selections yum-config-manager crontab chage reboot shutdown
		poweroff halt kill pkill killall wall mktemp loginctl`, (*run).use)
	add(`grep egrep fgrep head tail cut tr sort uniq wc jq envsubst ls stat df du free ps pgrep pidof uname hostname whoami nproc lsblk blkid
		findmnt mountpoint lsb_release dpkg-query apt-cache basename dirname readlink realpath pwd seq expr diff cmp sha256sum sha512sum md5sum
		ping nc dig nslookup host ss journalctl dmesg visudo sshd cloud-init env printenv groups yes`, func(r *run) Result {
		r.use()
		return Result{}
	})
	return all
})

func (r *run) do() Result {
	if len(r.Words) == 0 {
		for _, a := range r.Assigns {
			r.p.assign(a, false, r.step.Index)
		}
		return Result{Output: r.Input, Succeeds: Yes}
	}
	name, word := r.Program(), r.Words[0]
	if r.p.inInstaller && !words.IsOneOf(name, "echo printf cat tee sed base64 cp mv install ln mkdir touch rm chmod chown curl wget sh bash cd") {
		return r.inInstaller()
	}
	if r.module == "installer" && len(r.Scripts) > 0 && r.Scripts[0].Module == "installer" && slices.Contains(r.Wrappers, "in-target") {
		return Result{} // This machine is the installer's own.
	}
	script := r.now().Command(r.Args[0]).Path
	if strings.Contains(word.String(), "/") {
		script = r.place(word).path
	}
	if script != "" && r.through(script).Changed != nil {
		r.child().follow(r.script(script), "", r.Words[1:])
		return Result{}
	}
	if do := r.programs()[name]; do != nil {
		return do(r)
	}
	if name == "dpkg" && slices.ContainsFunc(r.Args, func(arg string) bool { return words.IsOneOf(arg, "--print-architecture -l -s") }) {
		return Result{}
	}
	if r.isNotFound() {
		return Result{}
	}
	r.doAnything()
	r.eachOperandAmong(r.changedFiles, func(f File) { r.blur(f.Path) })
	r.use()
	return Result{}
}

// isNotFound reports whether a program is certainly not there, and so can install nothing.
func (r *run) isNotFound() bool {
	return r.Image.Commands.Complete && r.now().Command(r.Args[0]).Answer == No && r.Program() != "" &&
		!words.IsOneOf(r.Program(), "alias builtin enable hash trap") && r.p.Variable("PATH").By == nil && !strings.Contains(r.At.String(), "PATH=")
}

// inInstaller runs a program of the installer, which matters only if it reaches into the target.
func (r *run) inInstaller() Result {
	if r.Program() == "chroot" && len(r.Args) > 2 && path.Clean(r.Args[1]) == "/target" {
		inner := r.with(r.Args[2:], r.Words[2:])
		inner.p = r.p.Subshell()
		inner.p.inInstaller, inner.p.dir = false, "/"
		return inner.do()
	}
	if slices.Contains(r.Args, "") || strings.Contains(r.Args[0], "/") || strings.Contains(r.At.String(), "target") {
		r.doAnything()
	}
	return Result{}
}

// script returns the whole text of a file that is run, or nil.
func (r *run) script(name string) *source.Text {
	f := r.through(name)
	r.markUsed(f)
	if len(f.Drafts) != 1 || f.Drafts[0].Open || f.Drafts[0].Partial && !strings.HasPrefix(f.Drafts[0].Content.Data, "#!") ||
		f.unsure && !r.branch.within(f.Drafts[0].By.branch) {
		return nil
	}
	return f.Drafts[0].Content
}

func (r *run) runShell() Result {
	i, command := 1, false
	for ; i < len(r.Args) && strings.HasPrefix(r.Args[i], "-"); i++ {
		command = command || isShortOption(r.Args[i]) && strings.Contains(r.Args[i], "c")
		if r.Args[i] == "-s" || r.Args[i] == "-" {
			i = len(r.Args)
		} else if strings.HasSuffix(r.Args[i], "o") {
			i++
		}
	}
	switch {
	case i >= len(r.Args):
		r.child().follow(r.Input, r.Program(), nil)
	case command:
		r.child().follow(textOf(r.Words[i]), r.Program(), nil)
	default:
		r.child().follow(r.script(r.place(r.Words[i]).path), r.Program(), r.Words[i+1:])
	}
	return Result{}
}

func (r *run) su() Result {
	o, p := r.options("c=command s=shell u=user g=group l:login"), r.child()
	names := slices.DeleteFunc(o.operands, func(word source.Span) bool { return word.String() == "-" })
	if p.user, p.umask = "root", UnknownMode; len(names) > 0 {
		p.user = literal(names[0])
	}
	if o.has("login") || slices.Contains(r.Args, "-") {
		p.parent, p.dir = nil, cmp.Or(r.now().account(p.user).Home, unknownDir)
	}
	text := r.Input
	if command, ok := o.get("command"); ok {
		text = textOf(command)
	}
	if o.has("user") {
		text = nil
	}
	p.follow(text, "bash", nil)
	return Result{}
}

// source runs a file or some words in the shell itself.
func (r *run) source() {
	var text *source.Text
	switch {
	case len(r.Words) < 2 || words.IsOneOf(r.Args[1], "/etc/os-release /etc/lsb-release"):
		return
	case r.Program() != "eval":
		text = r.script(r.place(r.Words[1]).path)
	case len(r.Words) == 2:
		text = textOf(r.Words[1])
	}
	p, caller := r.shell, r.shell.caller
	p.caller, p.depth = r.step, p.depth+1
	p.follow(text, r.Shell, nil)
	p.caller, p.depth = caller, p.depth-1
}

// builtin changes the shell itself.
func (r *run) builtin() {
	p, o := r.shell, r.options("")
	switch name := r.Program(); name {
	case "cd", "pushd", "popd":
		dir := unknownDir
		if name != "popd" && len(o.operands) > 0 && literal(o.operands[0]) != "-" {
			if to := r.place(o.operands[0]); to.known && !p.inInstaller {
				dir = to.path
			}
		}
		p.dir, p.dirBranch = dir, r.branch
	case "umask":
		if len(o.operands) > 0 {
			mask, err := strconv.ParseInt(literal(o.operands[0]), 8, 16)
			if p.umask = changed(r.walk, p.umask, mask, UnknownMode); err != nil {
				p.umask = UnknownMode
			}
		}
	default:
		for _, word := range o.operands {
			key, value, assigns := cut(word, "=")
			a, exports := Assignment{Name: key.String()}, name == "export" || o.has("x")
			switch v := p.Variable(a.Name); {
			case name == "unset":
				p.variables.set(a.Name, r.step.Index, Variable{Fact: Fact{No, r.step}})
				continue
			case assigns:
				a.Value = textOf(value)
			case exports && v.Answer != Yes:
				continue
			case exports:
				a.Value = v.Value
			}
			p.assign(a, exports, r.step.Index)
		}
	}
}

// test answers the usual questions of whether something is there.
func (r *run) test() Result {
	s, args := r.now(), r.Args[1:]
	if r.Program() == "[" && len(args) > 0 {
		args = args[:len(args)-1]
	}
	if r.Program() == "command" && len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		return r.with(r.Args[1:], r.Words[1:]).do()
	}
	if len(args) == 0 || slices.Contains(args, "") {
		return Result{}
	}
	var found Answer
	switch last := args[len(args)-1]; r.Program() {
	case "id":
		if !strings.HasPrefix(last, "-") && ownerName(last) != "" {
			found = s.account(last).Answer
		}
	case "getent":
		if len(args) == 2 && ownerName(last) != "" {
			found = map[string]Answer{"passwd": s.account(last).Answer, "group": s.Group(last).Answer}[args[0]]
		}
	case "test", "[":
		question := strings.Join(args[:len(args)-1], " ")
		kind, negated := strings.CutPrefix(question, "! ")
		if f := r.through(r.place(r.Words[len(args)]).path); kind == "-e" || kind == "-d" && (f.Dir || f.Answer == No) || kind == "-f" && !f.Dir {
			found = f.Answer
		}
		if negated {
			found = found.Not()
		}
	default:
		found = s.Command(last).Answer
	}
	return Result{Succeeds: found}
}
