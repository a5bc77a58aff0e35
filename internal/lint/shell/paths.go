package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/userdata/userdata/internal/getopt"
	"github.com/userdata/userdata/internal/guest"
	"github.com/userdata/userdata/internal/lint/check"
	"github.com/userdata/userdata/internal/lint/script"
	"github.com/userdata/userdata/internal/memo"
)

var (
	chmodMode   = memo.Regexp(`^(0*[0-7]{1,4}|(` + modeClause + `,)*` + modeClause + `)$`)
	modeAsOwner = memo.Regexp(`^(0?[67][0-7][05]|0?(644|664|666|777)|[ugoa]*\+[rwx]+)$`)
)

const modeClause = `[ugoa]*([-+=]([rwxXst]*|[ugo]|[0-7]+))+`

func checkChmod(k call) {
	opts, operands := getopt.Split(k.Args, "")
	if len(operands) == 0 || opts.Has("--reference") {
		return
	}
	mode := k.Args[operands[0]]
	// A mode such as -x looks like an option.
	if slices.ContainsFunc(opts, func(o getopt.Option) bool {
		return len(o.Name) == 2 && !check.IsOneOf(o.Name, "-R -c -f -v -h -H -L -P")
	}) {
		if i := slices.Index(k.Args, "-r"); i > 0 && len(operands) > 1 && chmodMode().MatchString(mode) {
			k.fails(i, "chmod takes -r for a mode, so it removes read permission and looks for a file called %s", mode).MendBy("write -R", k.set(i, "-R")...)
		}
		return
	}
	switch {
	case !isPlain(mode):
	case chmodMode().MatchString(mode):
		if len(operands) == 1 && k.isCountable() {
			k.fails(operands[0], "chmod is given no file, so it fails").Hintf("name the file after the mode")
		}
	case len(operands) > 1 && chmodMode().MatchString(k.Args[operands[1]]) && strings.Contains(mode, "/"):
		k.fails(operands[0], "chmod takes the mode first, so it fails").MendBy("swap the file and the mode", k.swap(operands[0], operands[1])...)
	case strings.Contains(mode, ":"):
		k.fails(operands[0], "this is an owner, not a mode, so chmod fails").GuessBy("write chown", k.rename("chown")...)
	default:
		k.fails(operands[0], "this is no mode, so chmod fails").Hintf("write octal digits, as 0644, or letters, as u+x,go-w, before the file")
	}
}

func checkChown(k call) {
	opts, operands := getopt.Split(k.Args, "--from")
	if len(operands) == 0 || opts.Has("--reference") {
		return
	}
	switch first, owner := operands[0], k.Args[operands[0]]; {
	case opts.Has("-r"):
		k.fails(opts.Find("-r").At, "%s has no option -r, so it fails", k.Program()).MendBy("write -R", k.setOption(opts.Find("-r"), "-R")...)
	case !isPlain(owner):
	case owner[0] == '/':
		k.fails(first, "%s takes the owner first, and this is a path, so it fails", k.Program()).Hintf("put the owner before the file")
	case len(operands) == 1 && k.isCountable():
		k.fails(first, "%s is given no file, so it fails", k.Program()).Hintf("name the file after the owner")
	case modeAsOwner().MatchString(owner):
		k.warn(first, "%s is a mode, which %s takes for an owner", owner, k.Program()).GuessBy("write chmod", k.rename("chmod")...)
	}
}

func checkCopy(k call) {
	if opts, operands := getopt.Split(k.Args, "-t -S"); len(operands) == 1 && !opts.Has("-t --target-directory") && k.isCountable() {
		k.fails(operands[0], "%s is given no destination, so it fails", k.Program()).Hintf("name it after the file")
	}
}

func checkLink(k call) {
	opts, operands := getopt.Split(k.Args, "-t -S")
	if len(operands) != 2 || opts.Has("-t --target-directory") {
		return
	}
	switch target, name := k.Args[operands[0]], k.Args[operands[1]]; {
	case strings.Contains(target, "-enabled/") && strings.Contains(name, "-available/"), target == "/etc/localtime" && strings.HasPrefix(name, "/usr/share/zoneinfo/"):
		k.warn(operands[0], "ln takes the file that exists first, and the new link second").GuessBy("swap the two paths", k.swap(operands[0], operands[1])...)
	case (name == "/etc/localtime" || name == "/etc/resolv.conf") && !opts.Has("-f -b --force --backup") && isOnlyMention(k.c, path.Base(name)):
		k.warn(operands[1], "%s exists already, so ln fails", name).MendBy("add -f", k.add(0, "-f")...)
	}
}

// isOnlyMention reports whether the scripts have a word just once between them.
func isOnlyMention(c *check.Pass, word string) bool {
	count := 0
	for _, s := range c.Scripts {
		count += strings.Count(s.Text.Data, word)
	}
	return count == 1 && !c.MayHide("runcmd", "bootcmd")
}

// checkMkdir finds a folder whose parent the script itself takes to be missing.
func checkMkdir(k call) {
	if len(k.Args) != 2 || !strings.HasPrefix(k.Args[1], "/") || k.Guarded || k.s.Stage == script.Written {
		return
	}
	parent := path.Dir(path.Clean(k.Args[1]))
	if k.around().lastMkdir[parent] > k.At.Start && !strings.Contains(k.s.Text.Data[:k.At.Start], parent) {
		k.warn(1, "%s is made only later, so mkdir fails here", parent).MendBy("add -p", k.add(0, "-p")...)
	}
}

func checkDevice(k call) {
	for i, arg := range k.Args {
		if controller, meant, lacks := guest.LacksNamespace(arg); lacks {
			k.warn(i, "%s is a controller, and %s needs a block device", controller, k.Program()).
				Hintf("name a disk, such as %s", meant)
		}
	}
}

// checkOwnInput finds a filter whose output is redirected to the file that it reads.
func checkOwnInput(k call) {
	if len(k.Writes) != 1 || !isPlain(k.Writes[0]) || strings.HasPrefix(k.Writes[0], "/dev/") ||
		!check.IsOneOf(k.Program(), "sed awk grep sort uniq cut tr head tail cat jq yq envsubst base64") {
		return
	}
	if name := k.Writes[0]; slices.Contains(k.Reads, name) || len(k.Args) > 1 && k.Args[len(k.Args)-1] == name && strings.ContainsAny(name, "/.") {
		if slices.ContainsFunc(k.around().redirections[k.Expr], func(r *syntax.Redirect) bool { return r.Op == syntax.RdrOut }) {
			k.fails(0, "the shell empties the file for > before %s reads it, so its content is lost", k.Program()).
				Hintf("write to another file, and move that into place")
		}
	}
}
