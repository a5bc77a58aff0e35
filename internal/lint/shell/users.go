package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/userdata/userdata/diag"
	"github.com/userdata/userdata/internal/getopt"
	"github.com/userdata/userdata/internal/lint/check"
	"github.com/userdata/userdata/internal/lint/script"
	"github.com/userdata/userdata/internal/mend"
	"github.com/userdata/userdata/internal/rules"
	"github.com/userdata/userdata/internal/suggest"
)

const (
	accountValued = "-c -d -e -f -g -G -p -R -P -s -u -Z --comment --home --expiredate --inactive --gid --groups --password --root --prefix --shell --uid " +
		"--selinux-user --selinux-range "
	useraddValued   = accountValued + "-b -k -K --base-dir --home-dir --skel --key"
	useraddSwitches = "-D -F -h -l -m -M -n -N -o -r -U --badname --badnames --btrfs-subvolume-home --defaults --add-subids-for-system --no-log-init " +
		"--create-home --no-create-home --no-user-group --non-unique --system --user-group --extrausers --help"
	usermodValued   = accountValued + "-l -v -V -w -W --login --add-subuids --del-subuids --add-subgids --del-subgids"
	usermodSwitches = "-a -b -h -L -m -o -r -U -S --append --badname --badnames --lock --move-home --non-unique --remove --unlock --add-subids --extrausers --help"
)

// desHashLength is that of the only kind of hash that does not start with $.
const desHashLength = 13

func checkAccount(k call) {
	valued, switches := useraddValued, useraddSwitches
	if k.Program() == "usermod" {
		valued, switches = usermodValued, usermodSwitches
	}
	opts, names := getopt.Split(k.Args, valued)
	known := strings.Fields(valued + " " + switches)
	for _, o := range opts {
		switch {
		case slices.Contains(known, o.Name):
			continue
		case len(o.Name) > 2 && slices.ContainsFunc(known, func(name string) bool { return strings.HasPrefix(name, o.Name) }):
			// A long option may be shortened, and then its value is not told from a name.
		case check.IsOneOf(o.Name, "--disabled-password --disabled-login --gecos --ingroup --quiet"):
			k.fails(o.At, "%s is an option of adduser, so %s fails", o.Name, k.Program()).Hintf("remove it, or use adduser")
		case len(o.Name) == 2:
			k.fails(o.At, "%s has no option %s, so it fails", k.Program(), o.Name).Hintf("see %s --help", k.Program())
		case suggest.Closest(o.Name, known) != "":
			meant := suggest.Closest(o.Name, known)
			k.fails(o.At, "%s has no option %s, so it fails", k.Program(), o.Name).
				Hintf("did you mean %s?", meant).Guess("write "+meant, mend.Within(k.at(o.At), o.Name, meant)...)
		}
		return
	}
	groups, password := opts.Find("-G --groups"), opts.Find("-p --password")
	switch {
	case groups.Value == "a" && k.Args[groups.At] == "-Ga":
		k.fails(groups.At, "-G takes the a for the name of a group, so %s fails", k.Program()).MendBy("write -aG", k.set(groups.At, "-aG")...)
	case len(names) > 1 && isPlain(k.Args[names[0]]) && k.isCountable() && (isPlain(k.Args[names[1]]) || strings.HasSuffix(groups.Value, ",")):
		k.fails(names[1], "%s takes one user, and is given %d words, so it fails", k.Program(), len(names)).
			Hintf("join groups with commas and no spaces, quote a comment, and name one user")
	case len(names) == 0 && k.isCountable() && !opts.Has("-D --defaults -h"):
		k.fails(0, "%s is given no user, so it fails", k.Program()).Hintf("name the user last")
	case len(names) != 1:
	case opts.Has("-a --append") && groups.Name == "":
		k.fails(opts.Find("-a --append").At, "usermod takes -a only with -G, so it fails").Hintf("write -aG")
	case k.Program() == "usermod" && groups.Value != "" && check.IsOneOf(k.Args[names[0]], "sudo wheel docker") && !check.IsOneOf(groups.Value, "sudo wheel docker"):
		k.warn(names[0], "usermod takes the group first and the user last, so it looks for a user called %s", k.Args[names[0]]).
			GuessBy("swap the two names", mend.All(k.set(names[0], groups.Value), mend.Word(k.at(groups.At), groups.Value, k.Args[names[0]]))...)
	case isPlain(password.Value) && !strings.ContainsAny(password.Value[:1], "$!*") && len(password.Value) != desHashLength:
		k.warn(password.At, "%s takes a hash here, so this password will not log in", k.Program()).Hintf("use chpasswd, or give a hash from mkpasswd in single quotes")
	case password.Name != "" && isSpoiltHash(k.Word(password.At), k.s):
		k.warn(password.At, "the shell expands the $ signs of this hash, so the password will not log in").Hintf("put the hash in single quotes")
	case groups.Name != "":
		checkOwnName(k, names[0])
	}
}

func isSpoiltHash(word *syntax.Word, s *script.Script) bool {
	text := strings.TrimPrefix(s.Span(word).String(), `"`)
	return slices.ContainsFunc([]string{"$1$", "$5$", "$6$", "$y$"}, func(start string) bool { return strings.HasPrefix(text, start) }) && strings.Count(text, "$") > 2
}

// checkOwnName finds the name of whoever runs the script, where a person's is meant.
func checkOwnName(k call, i int) {
	word := k.s.Span(k.Word(i))
	name := strings.Trim(word.String(), "\"${}()`")
	if k.Args[i] != "" || !check.IsOneOf(name, "USER whoami") || word.TouchesUnknown() || k.s.Stage == script.Written || k.s.IsInner() ||
		k.around().assigned[name] > 0 || name == "USER" && (k.around().sources || k.c.MayHide("runcmd")) {
		return
	}
	k.c.Warnf(word, rules.ShellUser, "at boot %s is root or empty, so the user who logs in does not get the group", word.String()).Hintf("write the user's name")
}

const (
	suValued   = "-c -s -g -G -w --command --session-command --shell --group"
	sudoValued = "-u -g -C -D -h -p -r -t -T -U --user --group"
)

// checkUser reports what goes wrong around sudo and su.
func checkUser(k call) {
	var sudo getopt.Options
	hasSudo := len(k.Wrappers) > 0 && path.Base(k.Wrappers[0]) == "sudo"
	if hasSudo {
		sudo, _ = getopt.Split(k.Wrappers, sudoValued)
	}
	other := sudo.Has("-u --user") && sudo.Find("-u --user").Value != "root"
	switch name := k.Program(); {
	case hasSudo && check.IsOneOf(k.Args[0], "cd source . export ulimit umask alias set") && !slices.Contains(k.Wrappers, ""):
		f := k.c.Warnf(k.at(0), rules.ShellUser, "%s is a part of the shell, so under sudo it does nothing for the commands that follow", k.Args[0])
		if f.Hint = "remove sudo: the script runs as root"; other {
			f.Hint = "put it and those commands into one sudo -u USER sh -c '...'"
		} else if len(k.Wrappers) == 1 {
			f.Guess("remove sudo", mend.Replace(k.s.Text.Span(k.s.Span(k.Expr.Args[0]).Start, k.at(0).Start), "")...)
		}
		if k.isSureToRun() && !sudo.Has("-i -s --login --shell") {
			f.Severity = diag.Error
		}
	case name == "sudo":
		if opts, rest := getopt.Split(k.Args, sudoValued); len(rest) == 0 && opts.Has("-i -s --login --shell") {
			checkEmptyShell(k, opts.Find("-u --user").Value)
		}
	case name == "su" || name == "runuser":
		opts, rest := getopt.Split(k.Args, suValued)
		rest = slices.DeleteFunc(rest, func(i int) bool { return k.Args[i] == "-" })
		if len(rest) != 1 || k.Args[rest[0]] == "root" || opts.Has("-u --user") {
			break
		}
		if command := opts.Find("-c --command --session-command"); command.Name != "" {
			checkRedirectsOf(k, command.At, command.Value)
		} else if k.isCountable() {
			checkEmptyShell(k, k.Args[rest[0]])
		}
	case other && k.Inner != nil:
		checkRedirectsOf(k, len(k.Args)-1, k.Inner.Text.Data)
	case other && k.s.Stage != script.Written && len(k.Writes) == 1 && strings.HasPrefix(k.Writes[0], "/home/") && path.Ext(k.Writes[0]) != ".log" && !k.around().handsOver:
		for _, r := range k.around().redirections[k.Expr] {
			if r.Op == syntax.RdrOut && r.N == nil {
				k.c.Warnf(k.s.Span(r.Word), rules.ShellUser, "the redirection happens outside sudo, so a new file belongs to root").Hintf("pipe into sudo -u USER tee FILE")
			}
		}
	}
}

// checkEmptyShell reports a shell for another user that is given nothing to run.
func checkEmptyShell(k call, user string) {
	if user == "" || user == "root" || k.Fed || k.s.Stage == script.Written || k.s.IsInner() || k.s.Commands[len(k.s.Commands)-1].Expr == k.Expr {
		return
	}
	k.c.Warnf(k.At, rules.ShellUser, "this shell has no input and ends at once, so the commands after it run as root, not as %s", user).
		Hintf("write su - %s -c '...', or give the commands in a here-document", user)
}

// checkRedirectsOf finds `sudo echo >/etc/file` in commands that do not run as root.
func checkRedirectsOf(k call, i int, commands string) {
	if !strings.Contains(commands, "sudo ") || !strings.Contains(commands, ">") {
		return
	}
	file, err := script.Parse(commands, syntax.LangBash)
	if err != nil {
		return
	}
	for n := range syntax.Preorder(file) {
		stmt, ok := n.(*syntax.Stmt)
		if !ok || !strings.HasPrefix(commands[min(int(stmt.Pos().Offset()), len(commands)):], "sudo ") {
			continue
		}
		for _, r := range stmt.Redirs {
			if target := script.Literal(r.Word); (r.Op == syntax.RdrOut || r.Op == syntax.AppOut) && (strings.HasPrefix(target, "/etc/") || strings.HasPrefix(target, "/usr/")) {
				k.c.Warnf(k.at(i), rules.ShellUser, "the redirection to %s happens outside sudo, as a user who may not write there", target).Hintf("pipe into sudo tee FILE")
				return
			}
		}
	}
}
