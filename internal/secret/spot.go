package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

const (
	// secretName matches the name of a key, variable or flag that holds a secret.
	secretName = `[\w.-]*(?:pass(?:word|wd|phrase)|[_-]pass\b|[_-]pwd?\b|secret|token|credential|psk|_private\b|validation_cert|` +
		`(?:api|auth|access|account|private|preshared|activation|registration|license|client|join|encrypt\w*|gossip)[_-]?key)[\w-]*`
	quoted = `"(?:[^"\\]|\\.)*"?|'[^']*'?`
)

// The first group of each pattern is the secret.
var (
	// evident secrets are known by their own shape.
	evident = patterns(
		`(\$(?:[1567y]|2[abxy]?|gy|md5|sha1|apr1|argon2\w*)\$[./]?[\w$][^\s"']*)`,
		`://(?:[^/\s:@]*:)?([^/\s]+)@`,
		`://[^\s?]+\?([^\s"']*=[^\s"']+)`,
		`\b((?:gh[pousr]_|github_pat_|glpat-|glrt-|xox[abprs]-|tskey-|hv[sb]\.|sk-|dop_v1_|SWMTKN-|AKIA|eyJ)[\w.=-]{12,})`,
		`PRIVATE KEY(?: BLOCK)?-----(?:\\n|\s)*([A-Za-z0-9+/].*)`,
	)
	// named secrets are known by what stands before them.
	named = patterns(
		`(?i)^[\s-]*["']?`+secretName+`["']?\s*:\s+(\S.*)`,
		`(?i)`+secretName+`\\?["']?\s*[:=]\s*(`+quoted+`|[^\s&;]+)`,
		`(?i)(?:^|[\s"'\[])--?`+secretName+`["']?,?\s+(`+quoted+`|[^\s-]\S*)`,
		`(?i)\b(?:bearer|authorization:\s*\w+|(?:pro|ua)["',]*\s+["']?attach["',]*|identified by|with password)\s+(`+quoted+`|[^\s"']+)`,
		`(?:\s-u|--user)[\s=]*["']?[^\s:"']+:([^\s"']+)`,
		`\b(?:sshpass|mysql\w*|mariadb|useradd|usermod|login)\b.*?\s-p\s*(`+quoted+`|\S+)`,
		`\b(?:echo|printf)\s+(.*?)\s*\|.*(?:passwd|cryptsetup|--password-stdin)`,
		`passwd\b.*<<<\s*(.*)`,
		`\blist["']?:\s+([^\s|>].*:.*)`,
	)
	secretKey = patterns(`(?i)^[\s-]*["']?(` + secretName + `|list)["']?\s*:\s*(?:[|>!#].*)?$`)
	// encoded data may hold any of them. Public SSH keys start with AAAA.
	encoded = patterns(`([A-Za-z0-9+/]{40,}=*)`)
)

// cues has a piece of everything that named and secretKey match.
var cues = []string{"pass", "pw", "secret", "token", "credential", "psk", "_private", "_cert", "key",
	"bearer", "authorization", "attach", "identified", "-u", "-p", "cryptsetup", "list"}

// hasCue spares most lines the patterns, which are slow.
func hasCue(line string) bool {
	line = strings.ToLower(line)
	return slices.ContainsFunc(cues, func(cue string) bool { return strings.Contains(line, cue) })
}

func patterns(sources ...string) func() []*regexp.Regexp {
	return sync.OnceValue(func() (compiled []*regexp.Regexp) {
		for _, source := range sources {
			compiled = append(compiled, regexp.MustCompile(source))
		}
		return compiled
	})
}

func matches(patterns []*regexp.Regexp, text string, keep func(match, value string) bool) (found []Range) {
	for _, pattern := range patterns {
		for _, m := range pattern.FindAllStringSubmatchIndex(text, -1) {
			if keep == nil || keep(text[m[0]:m[2]], text[m[2]:m[3]]) {
				found = append(found, Range{m[2], m[3]})
			}
		}
	}
	return found
}

// Evident finds the hashes, tokens and private keys in any text, by their shape.
func Evident(text string) []Range {
	return append(matches(evident(), text, nil), matches(encoded(), text, func(_, value string) bool {
		capitals := 0 // A long path has few.
		for _, r := range value {
			if unicode.IsUpper(r) {
				capitals++
			}
		}
		return !strings.HasPrefix(value, "AAAA") && capitals >= len(value)/8
	})...)
}

// Named finds the values that a line of YAML, shell or settings calls a password,
// token or the like.
func Named(line string) []Range {
	if !hasCue(line) {
		return nil
	}
	return matches(named(), line, func(name, value string) bool {
		name = strings.ToLower(name)
		switch word, _, _ := strings.Cut(strings.ToLower(strings.TrimRight(value, ",}]")), " #"); word {
		case "true", "false", "yes", "no", "null", "|", "|-", ">", ">-", "{":
			return false
		}
		isReference := strings.HasPrefix(value, "${") && strings.Index(value, "}") == len(value)-1 && !strings.Contains(value, `"`)
		return !isReference && !strings.Contains(name, "nopasswd") && !strings.HasSuffix(strings.TrimRight(name, `"': `), "chpasswd")
	})
}

// OpensSecret reports whether what is indented under a line of YAML is a secret,
// as under "password: |" or chpasswd's "list:".
func OpensSecret(line string) bool {
	return hasCue(line) && len(matches(secretKey(), line, func(_, name string) bool { return name != "chpasswd" })) > 0
}
