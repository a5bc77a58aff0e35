package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/userdata/userdata/internal/getopt"
	"github.com/userdata/userdata/internal/lint/check"
	"github.com/userdata/userdata/internal/memo"
	"github.com/userdata/userdata/internal/mend"
	"github.com/userdata/userdata/internal/words"
)

func isURL(arg string) bool { return strings.Contains(arg, "://") }

// download is a call of curl or wget, with what is known of its arguments.
type download struct {
	call
	args     []string
	opts     getopt.Options
	operands []int
}

func newDownload(k call, valued string) download {
	d := download{call: k, args: k.expanded()}
	d.opts, d.operands = getopt.Split(d.args, valued)
	return d
}

// url returns the index of the only URL, or 0 if there are more, or if an unknown word
// may be an option.
func (d download) url() int {
	urls := slices.DeleteFunc(slices.Clone(d.operands), func(i int) bool { return !isURL(d.args[i]) && !strings.HasPrefix(d.args[i], unknown) })
	if len(urls) != 1 || !isURL(d.args[urls[0]]) {
		return 0
	}
	return urls[0]
}

// reader returns the program that is piped to, if that is of no use without input.
func (d download) reader() string {
	if name := d.around().readers[d.Expr]; check.IsOneOf(name, "sh bash tar gpg apt-key python3") {
		return name
	}
	return ""
}

// checkAmpersand finds a URL that the shell cuts at the & of its query.
func (d download) checkAmpersand() bool {
	last, rest := len(d.args)-1, d.s.Text.Data[d.At.End:]
	if _, bare := d.Word(last).Parts[len(d.Word(last).Parts)-1].(*syntax.Lit); !bare || !isURL(d.args[last]) || !strings.Contains(d.args[last], "?") ||
		len(rest) < 2 || rest[0] != '&' || strings.ContainsAny(rest[1:2], "&> \t\n") || len(d.around().redirections[d.Expr]) > 0 {
		return false
	}
	d.warn(last, "the shell cuts this URL at its &, and runs %s in the background", d.Program()).
		GuessBy("put the URL in quotes", d.quoteURL(last)...)
	return true
}

var urlRest = memo.Regexp(`^[\w&=%.,:/+~-]*`)

// quoteURL quotes a last argument together with what the shell has cut from it.
func (d download) quoteURL(last int) mend.Edits {
	at := d.s.Span(d.Word(last))
	at.End += len(urlRest().FindString(d.s.Text.Data[at.End:]))
	if next := d.s.Text.Span(at.End, at.End+1).String(); strings.ContainsAny(at.String(), `"'\`) || strings.TrimSpace(next) != "" {
		return nil
	}
	return mend.Discreet(mend.All(mend.Before(at, `"`), mend.After(at, `"`)))
}

func checkCurl(k call) {
	d := newDownload(k, "-o -A -b -c -C -d -D -e -E -F -H -K -m -P -Q -r -t -T -u -U -w -x -X -y -Y -z --output --output-dir --header --data --proxy --referer --config")
	if d.checkAmpersand() || d.opts.Has("-K --config") {
		return
	}
	url, output, keepsName := d.url(), d.opts.Find("-o --output"), d.opts.Find("-O --remote-name --remote-name-all")
	switch saves := keepsName.Name != "" || output.Name != "" && !check.IsOneOf(output.Value, "- /dev/stdout") && output.Value != unknown; {
	case len(d.operands) == 0 && isURL(output.Value) && !d.opts.Has("--url"):
		k.fails(output.At, "-o takes this URL for the name of the file, so curl has nothing to fetch").Hintf("write -O, or a file name after -o").
			Guess("write -O", k.setOption(output, "-O")...)
	case url == 0:
	case keepsName.Name != "" && keepsName.At+1 != url && slices.Contains(d.operands, keepsName.At+1) && strings.HasSuffix(d.args[keepsName.At], "O"):
		k.fails(keepsName.At+1, "curl's -O takes no file name, so this is fetched as a URL, and nothing is saved under it").
			MendBy("write -o", k.setOption(keepsName, "-o")...)
	case saves && d.reader() != "":
		k.warn(max(output.At, keepsName.At), "curl saves the download, so %s gets no input", d.reader()).Hintf("remove -o or -O, or read the file in a second command")
	case d.opts.Has("-I --head -X --request -T --upload-file"):
	case !saves && output.Name == "" && check.IsOneOf(path.Ext(d.args[url]), ".gz .tgz .xz .bz2 .zip .deb .rpm .jar .war .sh") && d.around().toLog[k.Expr]:
		k.warn(url, "curl prints this download to the log, and saves no file").Hintf("add -O, or -o and a file name").
			Guess("add -O", k.add(0, "-O")...)
	case !d.opts.Has("-L --location --location-trusted --follow") && output.Value != "/dev/null" && strings.HasPrefix(d.args[url], "https://github.com/") &&
		words.Mentions(d.args[url], "/releases/download/", "/releases/latest/download/", "/archive/", "/raw/") && (saves || d.reader() != "" || len(k.Writes) > 0):
		k.warn(url, "GitHub answers with a redirect, which curl does not follow, so the download is empty").MendBy("add -L", k.add(0, "-L")...)
	}
}

func checkWget(k call) {
	d := newDownload(k, "-o -O -a -e -i -B -t -T -w -Q -P -U -l -A -R -D -I -X -n --output-document --output-file --header")
	if d.checkAmpersand() || d.opts.Has("-i --input-file -e --spider") {
		return
	}
	output, log := d.opts.Find("-O --output-document"), d.opts.Find("-o")
	switch url := d.url(); {
	case len(d.operands) == 0 && isURL(output.Value):
		k.fails(output.At, "-O takes this URL for the name of the file, so wget has nothing to fetch").Hintf("remove -O, or write a file name after it")
	case url == 0:
	case d.reader() != "" && !check.IsOneOf(output.Value, "- /dev/stdout") && output.Value != unknown:
		if f := k.warn(url, "wget saves the download, so %s gets no input", d.reader()).Hintf("write -O -"); output.Name == "" {
			f.Guess("add -O-", k.add(0, "-O-")...)
		}
	case output.Name == "" && log.Name != "" && path.Ext(log.Value) != "" && path.Ext(log.Value) == path.Ext(d.args[url]):
		k.warn(log.At, "wget's -o names its log, so this file does not get the download").MendBy("write -O", k.setOption(log, "-O")...)
	}
}
