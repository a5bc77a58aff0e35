package templates

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/userdata/userdata/internal/find/filetype"
	"github.com/userdata/userdata/internal/find/found"
	"github.com/userdata/userdata/internal/source"
)

const start = "#cloud-config\n"

// sound holds templates of which some rendering is free of faults, by their form.
var sound = map[found.Form]map[string]string{
	found.JinjaTemplate: {
		"scalars":                     start + "hostname: {{ name }}\npackage_update: {{ update | bool }}\nfqdn: {{ name }}.example.org\ntimezone: '{{ zone }}'\n",
		"lists":                       start + "packages: {{ all | to_json }}\nssh_authorized_keys: [{{ a }}, {{ b }}]\n",
		"key":                         start + "{{ key }}: 1\n{{ key }}: 2\nyum_repos:\n  {{ repo }}:\n    baseurl: http://example.org\n",
		"settings at the margin":      start + "package_update: true\n{{ more }}\n{{ more }}\nruncmd: [date]\n",
		"value below its key":         start + "packages:\n{{ all | to_nice_yaml | indent(2) }}\nbootcmd:\n  {{ early }}\n",
		"items around others":         start + "packages:\n{{ first }}\n  - git\n  {{ middle }}\n  - jq\n{{ last }}\n",
		"list at the margin":          start + "packages:\n{{ first }}\n- git\n{{ last }}\n",
		"entries of an item":          start + "write_files:\n  - {{ where }}\n    content: x\n  - content: y\n    {{ where }}\n",
		"key of what follows":         start + "hostname: a\n{{ heading }}\n  - git\n",
		"block scalar":                start + "write_files:\n  - path: /etc/a\n    content: |\n{{ text | indent(6, true) }}\n      end\n{{ more }}\n    owner: root:root\n",
		"deep in a block scalar":      start + "write_files:\n  - path: /etc/a\n    content: |\n          {{ text }}\n      end\n",
		"after a block's header":      start + "write_files:\n  - path: /etc/a\n    content: |{{ text }}\n",
		"glued to a key":              start + "packages:{{ lines }}\nruncmd:\n  - nc host:{{ port }}\n",
		"lines in brackets":           start + "packages: [\n  git,\n{{ more }}\n]\n",
		"after brackets":              start + "packages: [git]{{ remark }}\n",
		"anchor":                      start + "chpasswd: {{ anchor }}\n  expire: false\n",
		"alias":                       start + "packages: *{{ anchor }}\n",
		"opposite branches":           start + "{% if a %}\nhostname: a\n{% elif b %}\nhostname: b\n{% else %}\nhostname: c\n{% endif %}\n",
		"separate conditions":         start + "{% if a %}\nhostname: a\n{% endif %}\n{% if b %}\nhostname: b\n{% endif %}\n",
		"one or the other":            start + "package_update: {% if a %}true{% endif %}{% if not a %}false{% endif %}\n",
		"the same test twice":         start + "locale: C\n{% if a %}\npackages:\n{% endif %}\n{% if a %}\n  - git\n{% endif %}\n",
		"quoted under two conditions": start + "hostname: {% if a %}'a'{% endif %}{% if not a %}'b'{% endif %}\n{% if b %}\nlocale: C\n{% endif %}\n",
		"a file in two ways":          start + "write_files:\n  - path: /etc/z\n{% if a %}\n  - {path: /etc/a, content: a}\n{% endif %}\n{% if b %}\n  - {path: /etc/a, content: b}\n{% endif %}\n",
		"indented statements":         start + "packages:\n  {% for p in all %}\n  - {{ p }}\n  {% endfor %}\n",
		"trimming statements":         start + "packages:\n  {%- for p in all %}\n  - {{ p }}\n  {%- endfor %}\n",
		"trim_blocks":                 start + "hostname: {% if a %}\na{% else %}\nb{% endif %}\n\n",
		"header":                      "#jinja2: lstrip_blocks: True\n" + start + "packages:\n    {% for p in all %}\n  - {{ p }}\n    {% endfor %}\n",
		"other delimiters":            "#jinja2:variable_start_string:'[%', variable_end_string:'%]'\n## template: jinja\n" + start + "hostname: [% a %]\nfqdn: {{ v1.local_hostname }}\n",
		"comment":                     start + "{{ ansible_managed | comment }}\n{# a\nremark #}\nhostname: a\n",
		"raw":                         start + "runcmd:\n  - docker ps --format '{% raw %}{{.ID}}{% endraw %}'\n",
		"jinja for cloud-init":        "## template: jinja\n" + start + "hostname: {% raw %}{{ v1.local_hostname }}{% endraw %}\n{{ more }}\nfqdn: {{ '{{' }} v1.{{ field }} {{ '}}' }}\n",
		"Salt":                        "{% import_yaml 'a.yaml' as a %}\n{% load_yaml as b %}\nx: y\n{% endload %}\n" + start + "hostname: {{ salt['grains.get']('id') | yaml_dquote }}\n",
		"macro and include":           "{% macro m(a) %}\nnonsense: 1\n{% endmacro %}\n" + start + "{% include 'base.j2' %}\nhostname: {{ m(1) }}\n",
		"merge setting":               start + "merge_how:\n  - name: list\n    {{ settings }}\n  - {{ merger }}\n",
		"before the document":         start + "{{ remarks }}\n---\nhostname: a\n",
		"start line":                  "{{ header }}\nhostname: a\n",
		"before the start line":       "{{ maybe_jinja }}\n" + start + "hostname: a\n",
	},
	found.GoTemplate: {
		"values":     start + "hostname: {{ .Name }}\nfqdn: {{user `domain`}}\nlocale: {{ .Values.locale | default \"C\" | quote }}\n",
		"nindent":    start + "packages:\n  {{- toYaml .Packages | nindent 2 }}\nbootcmd: {{- toYaml . | nindent 2 }}\nusers:\n  - {{- toYaml . | nindent 4 }}\n",
		"in a block": start + "write_files:\n  - path: /etc/a\n    content: |\n      {{- .Text | nindent 6 }}\n  - path: /etc/b\n    content: | {{- .Text | nindent 6 }}\n",
		"choices":    start + "{{- with .A }}\nhostname: {{ . }}\n{{- else with .B }}\nhostname: b\n{{- end }}\npackages:\n{{- range $i, $p := .P }}\n  - {{ $p }}\n{{- end }}\n",
		"define":     "{{- define \"a\" }}\nnonsense: 1\n{{- end -}}\n{{- $x := 1 -}}\n{{/* a remark */ -}}\n" + start + "{{ template \"a\" . }}\n{{- include \"b\" . -}}\nhostname: a\n",
		"escapes":    "## template: jinja\n" + start + "hostname: {{ \"{{\" }} v1.local_hostname }}\nfqdn: {{`{{ v1.local_hostname }}`}}\n",
	},
	found.FilledIn: {
		"shell":          start + "hostname: $NAME\ntimezone: ${ZONE:-UTC}\npackage_update: ${UPDATE}\n${MORE}\nssh_authorized_keys:\n  - $KEY\n",
		"fenced":         start + "timezone: __ZONE__\npackage_update: @UPDATE@\nssh_authorized_keys:\n  - <%KEY%>\nruncmd:\n  - echo <%KEY%> done\n",
		"ERB":            start + "<% if a -%>\nhostname: <%= a %>\n<% else -%>\nhostname: b\n<% end -%>\npackages:\n<% all.each do |p| %>\n  - <%= p %>\n<% end %>\n",
		"ERB over lines": start + "<%\n  a = 1\n%>\nhostname: <%= a %>\n",
		"mustache":       start + "{{#a}}\nhostname: {{a}}\n{{/a}}\n{{^a}}\nhostname: b\n{{/a}}\n{{! a remark }}\npackages: {{{all}}}\n",
		"content":        start + "hostname: $NAME\nwrite_files:\n  - path: /etc/a\n    encoding: b64\n    content: $DATA\n  - path: /etc/b\n    content: |\n${TEXT}\n",
	},
}

func TestPlaceholdersHideNoMistakeAndMakeNone(t *testing.T) {
	for form, cases := range sound {
		for name, data := range cases {
			t.Run(string(form)+"/"+strings.ReplaceAll(name, " ", "_"), func(t *testing.T) {
				if got := checkTemplate(data, form, filetype.UserData); len(got) > 0 {
					t.Errorf("got %s: %s", summary(got), got[0].Message)
				}
				want := fmt.Sprintf("%d error schema-unknown-key", strings.Count(data, "\n")+1)
				if got := summary(checkTemplate(data+"pakages: [curl]\n", form, filetype.UserData)); got != want {
					t.Errorf("with a misspelt key: got %q, want %q", got, want)
				}
			})
		}
	}
}

func TestFindings(t *testing.T) {
	const jinja, golang, filled = found.JinjaTemplate, found.GoTemplate, found.FilledIn
	for _, c := range []struct {
		name       string
		form       found.Form
		data, want string
	}{
		{"nested branches", jinja, start + "locale: C\n{% if a %}\n{% if b %}\nx: 1\n{% else %}\ny1: 1\n{% endif %}\n{% else %}\n{% if c %}\nz: 1\n{% endif %}\n{% endif %}\n",
			"5 error schema-unknown-key; 7 error schema-unknown-key; 11 error schema-unknown-key"},
		{"a value that another condition replaces", jinja, start + "locale: C\n{% if a %}\nntp: {enabld: true}\n{% endif %}\n{% if b %}\nntp: {enabled: true}\n{% endif %}\n", "4 error schema-unknown-key"},
		{"a key under a wider condition", jinja, start + "locale: C\n{% if a or b %}\nntp:\n{% endif %}\n{% if a %}\n  enabled: true\n{% elif b %}\n  enabled: false\n{% endif %}\n", ""},
		{"two that are no YAML together", jinja, start + "ntp:\n{% if a %}\n    enabled: true\n{% endif %}\n{% if b %}\n  enabld: true\n{% endif %}\n", "7 error schema-unknown-key"},
		{"twice in one branch", jinja, start + "locale: C\n{% if a %}\nhostname: a\nhostname: b\n{% endif %}\n", "5 error duplicate-key"},
		{"always and in a branch", jinja, start + "hostname: a\n{% if a %}\nhostname: b\n{% endif %}\n", "4 error duplicate-key"},
		{"conditions that the outer one repeats", jinja, start + "{% if a or b %}\nruncmd:\n{% if a %}\n  - date\n{% endif %}\n{% if b %}\n  - id\n{% endif %}\n{% endif %}\n", ""},
		{"empty inside another condition", jinja, start + "{% if a %}\nruncmd:\n{% if b %}\n  - id\n{% endif %}\n{% endif %}\n", "3 warning schema-type"},
		{"one of several cases", jinja, start + "runcmd:\n{% if a == 'x' %}\n  - date\n{% endif %}\n{% if a == 'y' %}\n  - id\n{% endif %}\n", ""},
		{"empty without its only case", jinja, start + "runcmd:\n{% if a == 'x' %}\n  - date\n{% endif %}\n", "2 warning schema-type"},
		{"empty without its condition", jinja, start + "runcmd:\n{% if a %}\n  - date\n{% endif %}\n", "2 warning schema-type"},
		{"beside unknown entries", jinja, start + "users:\n  - name: a\n    {{ more }}\n    shel: /bin/sh\n", "5 error schema-unknown-key"},
		{"a rule", jinja, start + "hostname: {{ a }}\ntimezone: Europe/Berln\n", "3 error timezone"},
		{"indentation", jinja, start + "hostname: {{ a }}\nntp:\n    enabled: true\n  servers: [a]\n", "5 error yaml-syntax"},
		{"a colon after a placeholder", jinja, start + "final_message: {{ a }} is: up\n", "2 error yaml-syntax"},
		{"a quote", jinja, start + "hostname: \"{{ a }}\n", "2 error yaml-syntax"},
		{"a comment before the start line", jinja, "{{ ansible_managed | comment }}\n" + start + "hostname: a\n", "1 error start-line"},
		{"no start line", jinja, "hostname: {{ a }}\n", "1 error start-line"},
		{"only placeholders", jinja, "{{ all }}\n", ""},
		{"a script", jinja, "{% set a = 1 %}\n#!/bin/sh\n{{ setup }}\n{% if a %}\nif true; then\n{% endif %}\necho {{ a }}\n{% if a %}\nfi\n{% endif %}\n", ""},
		{"a script's fault", jinja, "#!/bin/sh\necho {{ a }}\necho 'a\n", "3 error shell-syntax"},
		{"a release file sets no user", jinja, "#!/bin/sh\n. /etc/{{ a }}-release\nusermod -aG docker $USER\n", "3 warning shell-user"},
		{"an unknown file may", jinja, "#!/bin/sh\n. /etc/{{ a }}\nusermod -aG docker $USER\n", ""},
		{"an unknown keyword", jinja, "#!/bin/sh\n{{ 'if' if a else 'elif' }} true; then\n  date\nfi\n", ""},
		{"a keyword that is missing", jinja, "#!/bin/sh\ntest {{ a }}; then\n  date\nfi\n", "2 error shell-syntax"},
		{"what unknown lines may close", jinja, "#!/bin/sh\nif true; then\n{{ rest }}\n", "2 warning shell-syntax"},
		{"a script's first line", jinja, "{{ shebang }}\necho 'a\n", "2 warning shell-syntax"},
		{"cases of a script", jinja, "#!/bin/sh\ncase $1 in\n{{ cases }}\n*) ;;\nesac\n", ""},
		{"parts", jinja, "Content-Type: multipart/mixed; boundary=b\nMIME-Version: 1.0\n\n--b\nContent-Type: text/cloud-config\n\n" + start + "{{ a }}\nx: 1\n--b\nContent-Type: text/x-shellscript\n\n{{ script }}\n--b--\n", "9 error schema-unknown-key"},
		{"open if", jinja, start + "{% if a %}\nx: 1\n", "2 error jinja-syntax"},
		{"open tag", jinja, start + "x: 1\nhostname: {{ a\n", "3 error jinja-syntax"},
		{"open if", golang, start + "{{ if .A }}\n{{ if .B }}{{ end }}\nx: 1\n", "2 error template-syntax"},
		{"open action", golang, start + "hostname: {{ .A\n\nx: 1\n", "2 error template-syntax"},
		{"only definitions", golang, "{{- define \"a\" -}}\n" + start + "x: {{ .A }}\n{{- end }}\n", "3 error schema-unknown-key"},
		{"stray end", filled, start + "x: 1\n<% end %>\n", "3 error template-syntax"},
		{"the shell's own names", filled, start + "hostname: $NAME\nruncmd:\n  - cp a $HOME/a\n", "4 warning shell-home"},
		{"too many tags", golang, start + strings.Repeat("{{ .A }}", 10_001), "1 error limit"},
	} {
		if got := summary(checkTemplate(c.data, c.form, filetype.UserData)); got != c.want {
			t.Errorf("%s, %s: got %q, want %q", c.form, c.name, got, c.want)
		}
	}
}

func TestOtherTypes(t *testing.T) {
	for _, c := range []struct {
		kind       filetype.Type
		data, want string
	}{
		{filetype.NetworkConfig, "version: 2\nethernets:\n  {{ nic }}:\n{% if dhcp %}\n    dhcp4: true\n{% else %}\n    addresses: [{{ ip }}/24]\n    adresses: []\n{% endif %}\n    {{ more }}\n{{ others }}\n", "8 error network-structure"},
		{filetype.NetworkConfig, "{{ version }}\nethernets:\n  {{ all }}\nvlans:\n  v1: {id: 1, link: eth0}\n", ""},
		{filetype.Autoinstall, "version: 1\nidentity:\n  {{ who }}\n{{ more }}\nssh: {install-server: 3}\n", "5 error autoinstall"},
	} {
		if got := summary(checkTemplate(c.data, found.JinjaTemplate, c.kind)); got != c.want {
			t.Errorf("%q: got %q, want %q", c.data, got, c.want)
		}
	}
}

func TestMessagesShowPlaceholdersAsWritten(t *testing.T) {
	got := checkTemplate(start+"yum_repos:\n  {{ repo.id }}:\n    baseurl: http://example.org\n    enabled: 3\n", found.JinjaTemplate, filetype.UserData)
	if len(got) != 1 || !regexp.MustCompile(`\{\{ repo\.id \}\}\.enabled`).MatchString(got[0].Message) {
		t.Errorf("got %v", got)
	}
}

// conditions repeats a form of one number under the key packages.
func conditions(n int, form string) string {
	var b strings.Builder
	b.WriteString(start + "packages:\n  - git\n")
	for i := range n {
		fmt.Fprintf(&b, form, i)
	}
	return b.String()
}

var manyConditions = map[string]string{
	"lines":       conditions(200, "  - {{ p%d }}\n"),
	"independent": conditions(200, "{%% if c%[1]d %%}\n  - p%[1]d\n{%% else %%}\n  - q%[1]d\n{%% endif %%}\n"),
	"exclusive":   conditions(200, "{%% if c == %[1]d %%}\n  - p%[1]d\n{%% endif %%}\n"),
	"same key":    conditions(200, "{%% if c%[1]d %%}\nhostname: h%[1]d\n{%% endif %%}\n"),
	"nested":      conditions(90, "{%% if c%[1]d %%}\n  - p%[1]d\n") + strings.Repeat("{% endif %}\n", 90),
}

func TestReadingsDoNotMultiply(t *testing.T) {
	for name, data := range manyConditions {
		readings, findings := Read(source.File("t", data), found.JinjaTemplate, filetype.UserData)
		if findings = append(findings, checkReadings(readings, filetype.UserData)...); len(readings) == 0 || len(readings) > carefulReadings+3 || len(findings) > 0 {
			t.Errorf("%s: %d readings, and %s", name, len(readings), summary(findings))
		}
	}
}

func TestBranchesPastTheLimitAreReported(t *testing.T) {
	data := start + "locale: C\n{% if a %}\n" + strings.Repeat("{% elif b %}\nhostname: a\n", maxReadings+1) + "{% endif %}\n"
	if got := summary(checkTemplate(data, found.JinjaTemplate, filetype.UserData)); !strings.HasSuffix(got, " warning limit") || strings.Contains(got, ";") {
		t.Errorf("got %q", got)
	}
}

func BenchmarkConditions(b *testing.B) {
	for name, data := range manyConditions {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				checkTemplate(data, found.JinjaTemplate, filetype.UserData)
			}
		})
	}
}
