package secret

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/userdata/userdata/internal/memo"
	"github.com/userdata/userdata/internal/words"
)

const (
	// secretWord matches what marks a name as that of a secret.
	secretWord = `(?:pass(?:word|wd|phrase|\b)|(?:\b|[_-]|root|bind)pwd?\b|secret|token|credential|psk|_private\b|validation_cert|\bencrypt\b|erlang.cookie|` +
		`(?:api|app|auth|access|account|activation|admin|certificate|client|deploy|encrypt\w*|enroll\w*|gossip|join|licen[cs]e|master|` +
		`private|registration|setup|shared|signing|unseal)[_-]?key|(?-i:[A-Z]_KEY\b))`
	// secretName matches the name of a key, variable or flag that holds a secret.
	secretName = `[\w.-]*` + secretWord + `[\w-]*`
	// secretFile matches the name of a file that holds nothing but secrets.
	secretFile = `(?:[\w.-]*` + secretWord + `[\w.-]*|[._]netrc|g?shadow|id_(?:rsa|dsa|ecdsa|ed25519)|(?:[\w.-]*[._-])?key(?:file|tab)?)`
	// nameCues has a piece of everything that secretName and secretFile match.
	nameCues = "pass pw secret token credential psk _private _cert encrypt cookie key netrc shadow id_"
	// argument matches a secret among words.
	argument = `(` + quoted + `|[^\s"']+)`
	quoted   = `"(?:[^"\\]|\\.)*"?|'[^']*'?`
)

// A pattern finds a secret, which is the first group of its expression.
type pattern struct {
	// cues are pieces in lower case, of which a match holds one. They spare most
	// lines the expression, which is slow.
	cues []string
	// mark is text that every match holds.
	mark string
	// suits is a quick test that every text with a match passes. It may be nil.
	suits      func(text string) bool
	expression func() *regexp.Regexp
}

func shape(cues, source string) pattern {
	return pattern{strings.Split(cues, " "), "", nil, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })}
}

func (p pattern) with(mark string) pattern {
	p.mark = mark
	return p
}

func (p pattern) when(suits func(text string) bool) pattern {
	p.suits = suits
	return p
}

func (p *pattern) matches(text string) [][]int { return p.matchesIn(text, strings.ToLower(text)) }

func (p *pattern) matchesIn(text, lower string) [][]int {
	if !p.mayMatch(text, lower) {
		return nil
	}
	return p.expression().FindAllStringSubmatchIndex(text, -1)
}

func (p *pattern) mayMatch(text, lower string) bool {
	return (p.mark == "" || strings.Contains(lower, p.mark)) && words.Mentions(lower, p.cues...) && (p.suits == nil || p.suits(text))
}

// first returns the group of the first match, or "".
func (p *pattern) first(text string) string {
	if m := p.matches(text); m != nil {
		return text[m[0][2]:m[0][3]]
	}
	return ""
}

// find returns the secrets that keep accepts. It is given each with the match's text before it.
func find(text, lower string, keep func(name, value string) bool, patterns ...pattern) (found []Range) {
	for i := range patterns {
		for _, m := range patterns[i].matchesIn(text, lower) {
			if keep == nil || keep(text[m[0]:m[2]], text[m[2]:m[3]]) {
				found = append(found, Range{m[2], m[3]})
			}
		}
	}
	return found
}

// byShape finds the secrets that are known by their own shape.
var byShape = []pattern{
	shape("$", `(\$(?:[1567y]|2[abxy]?|gy|md5|sha1|apr1|argon2\w*)\$[./]?[\w$][^\s"']*)`),
	shape("://", `://(?:[^/\s:@]*:)?([^/\s]+)@`),
	shape("://", `://[^\s?]+\?([^\s"']*=[^\s"']+)`),
	shape("gh git glpat- glrt- xox tskey- hv sk- dop_ swmtkn- akia aiza age- eyj", `\b((?:gh[pousr]_|github_pat_|glpat-|glrt-|xox[abprs]-|tskey-|hv[sb]\.|sk-|dop_v1_|SWMTKN-|AKIA|AIza|AGE-SECRET-KEY-|eyJ)[\w.=-]{12,})`).
		when(func(text string) bool { return hasWordOf(text, 15) }),
	shape("::", `\b(K10[0-9a-f]{64}::[^\s"']+)`), // k3s
	shape("hook /bot", `(?:hooks\.slack\.com/services|/api/webhooks|api\.telegram\.org)/([^\s"']+)`),
	shape("private", `PRIVATE KEY(?: BLOCK)?-----(?:\\n|\s)*([A-Za-z0-9+/].*)`),
}

// encoded data may hold any secret.
var encoded = shape("", `([A-Za-z0-9+/]{40,}=*)`).when(func(text string) bool { return hasWordOf(text, 40) })

func hasWordOf(text string, length int) bool {
	for word := range strings.SplitSeq(text, " ") {
		if len(word) >= length {
			return true
		}
	}
	return false
}

// byName finds the secrets that follow a name with a [secretWord].
var byName = []pattern{
	shape("", `(?i)^[\s-]*["']?`+secretName+`["']?\s*:\s+(\S.*)`),
	// In a flow map, YAML cuts a plain value at a comma that its author meant as part of it.
	shape("", `(?i)[{,]\s*["']?`+secretName+`["']?\s*:\s+([^"'\s].*?)(?:,\s+["']?[\w-]+["']?:\s|\},\s|[}\],\s]*$)`).with(","),
	shape("", `(?i)`+secretName+`\\?["']?\]?\s*(?:=>|:=|[:=])\s*(`+quoted+`|[^\s&;]+)`),
	shape("", `(?i)(?:^|[\s"'\[])--?`+secretName+`["']?,?\s+(`+quoted+`|[^\s-]\S*)`).with("-"),
	// Settings with only white space after their name, in XML, and in PHP.
	shape("", `(?i)^[\s#]*[\w.-]*`+secretWord+`\s+`+argument+`;?\s*(?:#.*)?$`),
	shape("", `(?i)<`+secretName+`(?:\s[^<>]*)?>(<!\[CDATA\[.*?\]\]>|[^<]+)</`).with("</"),
	shape("( name= key=", `(?i)(?:\(\s*|(?:name|key)=)["']`+secretName+`["'](?:,\s*|\s+value=|>)(`+quoted+`|[^<]+)`),
}

// bySurroundings finds those that other words around them give away.
var bySurroundings = []pattern{
	shape("pass masterauth stats community pw", `(?i)\b(?:requirepass|masterauth|auth[_-]pass|stats auth|r[ow]community6?|bindpw|rootpw)\s+`+argument),
	shape("password", `(?i)(?:\b(?:machine|login|user|mysqladmin|with)\s(?:.*?[\s-])??|/\S+\s+)password\s+`+argument),
	shape(`"auth"`, `"auth"\s*:\s*(`+quoted+`)`), // Docker's config.json
	shape(":", `(?:^|[\s"'])[\w.*/-]+:(?:\d+|\*):[\w*-]+:[\w.@-]*[g-z*][\w.@-]*:([^\s"']+)`). // .pgpass
													when(func(text string) bool { return strings.Count(text, ":") >= 4 }),
	// Commands.
	shape("bearer authorization attach identified password",
		`(?i)\b(?:bearer|authorization:\s*\w+|(?:pro|ua)["',]*\s+["']?attach["',]*|identified (?:with \w+ )?by)\s+`+argument),
	shape("password", `(?i)\bpassword[\s(]+('[^']*')`),
	shape("-u", `(?:\s-u|--user)[\s=]*["']?[^\s:"']+:([^\s"']+)`).with(":").
		when(func(text string) bool { return words.Mentions(text, " -u", "\t-u", "\n-u", "\f-u", "\r-u", "--user") }),
	shape("sshpass mysql mariadb useradd usermod login", `\b(?:sshpass|mysql\w*|mariadb|useradd|usermod|login)\b.*?\s-p\s*(`+quoted+`|\S+)`).with("-p"),
	shape("redis-cli ldap login unseal -encrypt passwd",
		`\b(?:redis-cli\b.*?\s-a|ldap\w+\b.*?\s-w|vault (?:login|operator unseal)|consul\b.*?\s-encrypt|openssl passwd(?: -salt \S+| -\w+)*)\s+(`+quoted+`|[^\s"'-][^\s"']*)`),
	shape("passwd wpa_ rabbit", `\b(?:(?:ht|\w+_)passwd(?: -\w+)+ \S+|wpa_passphrase|rabbitmqctl (?:add_user|change_password)) \S+ `+argument),
	shape("pass cryptsetup", `\b(?:echo|printf)\s+(.*?)\s*\|.*(?:passwd|cryptsetup|--password-stdin)`),
	shape("echo printf", `(?i)\b(?:echo|printf)\s+(.*?)\s*`+intoSecretFile).
		when(func(text string) bool {
			return words.Mentions(text, ">", "tee") && words.Mentions(strings.ToLower(text), anySecretWord.cues...)
		}),
	shape("<<<", `passwd\b.*<<<\s*(.*)`),
	shape(`list: list" list'`, `\blist["']?:\s+([^\s|>].*:.*)`).when(func(text string) bool { return strings.Count(text, ":") >= 2 }),
}

// intoSecretFile matches a command's output being written to a file of secrets.
const intoSecretFile = `(?:>>?|\btee(?: -a)?\s)\s*["']?(?:\S*/)?` + secretFile + `(?:["'\s;&|,\]]|$)`

// What only looks like a secret's name or value.
var (
	harmlessName  = shape("", `(?i)(nopassw|chpasswd["':\s]*$|(?:\bby|\bcom|(?:proxy|cgi|wsgi|grpc)_)pass\b|(?:public|pub|gpg)_key\b|certificate_key\s|^\s*passwd\s)`)
	harmlessValue = shape("", `(?i)^((?:true|false)[,}]|(?:true|false|yes|no|null|[|>][-+]?|\{|\$\{[^"}]*\})[,}\]]*(?:\s+#.*)?$)`)
)

// evident finds the hashes, tokens and private keys in any text, by their shape.
func evident(text string) []Range {
	lower := strings.ToLower(text)
	return append(find(text, lower, nil, byShape...), find(text, lower, func(_, value string) bool {
		capitals := 0 // A long path has few, and public SSH keys start with AAAA.
		for _, r := range value {
			if unicode.IsUpper(r) {
				capitals++
			}
		}
		return !strings.HasPrefix(value, "AAAA") && capitals >= len(value)/8
	}, encoded)...)
}

// Named finds the values that a line of YAML, shell or settings calls a password,
// token or the like.
func Named(line string) []Range {
	return namer{bySurroundings, anySecretWord.cues}.named(line, strings.ToLower(line))
}

// A namer has the patterns and the cues of names that are worth trying.
type namer struct {
	surroundings []pattern
	nameCues     []string
}

// namerFor leaves out the cues that a text in lower case lacks, which spares each of its lines the search.
func namerFor(lower string) namer {
	index := words.NewIndex(lower)
	present := func(cues []string) (found []string) {
		for _, cue := range cues {
			if index.Holds(cue) {
				found = append(found, cue)
			}
		}
		return found
	}
	n := namer{nameCues: present(anySecretWord.cues)}
	for _, p := range bySurroundings {
		if p.cues = present(p.cues); len(p.cues) > 0 {
			n.surroundings = append(n.surroundings, p)
		}
	}
	return n
}

func (n namer) named(line, lower string) []Range {
	isNamed := n.hasSecretWord(line, lower)
	mayMatch := isNamed
	for i := 0; !mayMatch && i < len(n.surroundings); i++ {
		mayMatch = n.surroundings[i].mayMatch(line, lower)
	}
	if !mayMatch {
		return nil
	}
	return slices.Clone(namedInLine.Get(line, func() []Range {
		found := find(line, lower, isSecret, n.surroundings...)
		if isNamed {
			found = append(found, find(line, lower, isSecret, byName...)...)
		}
		return found
	}))
}

// Lines such as "lock_passwd: true" are in most files.
var namedInLine memo.Table[[]Range]

var (
	anySecretWord = shape(nameCues, `(?i)(`+secretWord+`|cookie)`)
	// Most names with a cue, such as ssh_authorized_keys, hold no secret word, and are in every file.
	secretWords memo.Table[bool]
)

func (n namer) hasSecretWord(line, lower string) bool {
	if !words.Mentions(lower, n.nameCues...) {
		return false
	}
	for name := range strings.FieldsFuncSeq(line, func(r rune) bool { return !inWord(r) && r != '_' && r != '-' }) {
		if words.Mentions(strings.ToLower(name), n.nameCues...) && secretWords.Get(name, func() bool { return anySecretWord.first(name) != "" }) {
			return true
		}
	}
	return false
}

func isSecret(name, value string) bool {
	return value != "" && harmlessName.first(name) == "" && harmlessValue.first(value) == ""
}

var (
	keyName  = shape(nameCues+" list", `(?i)^(`+secretName+`|list)$`)
	fileName = shape(nameCues, `(?i)(?:^|/)(`+secretFile+`)$`)
)

// IsKey reports whether the name of a key says that it holds a secret.
func IsKey(name string) bool { return keyName.first(name) != "" && harmlessName.first(name) == "" }

// IsFile reports whether the name at the end of a path says that the file holds secrets.
func IsFile(path string) bool {
	return fileName.first(path) != "" && harmlessName.first(fileName.first(path)) == ""
}

var (
	openKey      = shape("", `^[\s-]*["']?([\w.-]+)["']?\s*:\s*(?:[|>!#].*)?$`)
	hereDocument = shape("<<", `<<-?\s*["'\\]?(\w+)`)
	takesSecrets = shape("<<", `(?i)(chpasswd|`+intoSecretFile+`)`)
	chpasswdKey  = shape("chpasswd", `^([\s-]*)["']?chpasswd["']?:`)
	// login matches a line under chpasswd. However it is misspelt, all is taken for a
	// password but the structure, a user's name, and the keys that hold none.
	login = shape("", `^(?:[\s{\[,"'-]|(?:chpasswd|users|list)["']?:(?:\s|$)|(?:name|type|expire)["']?:\s+[^\s,}:]*)*(?:[\w.-]+["']?:\s*)?`+
		`(.*?)(?:[\s}\],]|,\s*["']?(?:name|type|expire)["']?:\s+[\w"']+)*$`)
	privateKey = shape("-----begin", `-----BEGIN ([\w ]*(?:PRIVATE KEY|Static key))`)
)

// lacksValue reports whether nothing but a block's header, a tag or a comment follows a line's first colon.
func lacksValue(line string) bool {
	_, value, isEntry := strings.Cut(line, ":")
	value = strings.TrimSpace(value)
	return isEntry && (value == "" || strings.IndexByte("|>!#", value[0]) >= 0)
}

// linesOf yields each line of a text, with its line break, beside the same in lower case.
func linesOf(text, lower string) iter.Seq2[string, string] {
	return func(yield func(line, lower string) bool) {
		for line := range strings.Lines(text) {
			var lowerLine string // Its length may differ.
			if lowerLine, lower, _ = strings.Cut(lower, "\n"); !yield(line, lowerLine) {
				return
			}
		}
	}
}

// enclosed finds the lines that earlier ones make secrets: those in a private key, in
// a here-document for chpasswd or a file of secrets, or under a key of YAML that names one.
func (n namer) enclosed(text, lowerText string) map[int]Range {
	found := map[int]Range{}
	// closer is the line that ends a here-document.
	closer, inKey := "", false
	// margin is the column of the key that the line is under, or -1.
	margin, next, inChpasswd := -1, 0, false
	// Most texts have none of these, which spares each line the search.
	hasChpasswd, hasKey := chpasswdKey.mayMatch(text, lowerText), privateKey.mayMatch(text, lowerText)
	hasHereDocument := takesSecrets.mayMatch(text, lowerText)
	for line, lower := range linesOf(text, lowerText) {
		start, indent := next, len(line)-len(strings.TrimLeft(line, " \t"))
		next += len(line)
		line = strings.TrimRight(line, " \t\r\n")
		if line == "" {
			continue
		}
		content := line[indent:]
		if content[0] != '#' && (indent < margin || indent == margin && !strings.HasPrefix(content, "- ")) {
			margin, inChpasswd = -1, false
		}
		if hasChpasswd && margin < 0 {
			if m := chpasswdKey.matchesIn(line, lower); m != nil {
				margin, inChpasswd = m[0][3], true
			}
		}
		switch {
		case closer != "" && strings.TrimRight(content, `"'`) == closer:
			closer = ""
		case inChpasswd:
			for _, r := range find(line, lower, func(_, value string) bool { return isSecret("", value) }, login) {
				found[start] = r
			}
		case inKey || closer != "" || margin >= 0:
			found[start] = Range{indent, len(line)}
			inKey = inKey && !strings.Contains(line, "-----END ")
		case hasKey && privateKey.matchesIn(line, lower) != nil:
			inKey = !strings.Contains(line, "-----END ")
		case lacksValue(line) && (n.hasSecretWord(line, lower) || strings.Contains(lower, "list")) && IsKey(openKey.first(line)):
			margin = len(line) - len(strings.TrimLeft(line, " \t-"))
		case hasHereDocument && takesSecrets.matchesIn(line, lower) != nil:
			closer = hereDocument.first(line)
		}
	}
	return found
}
