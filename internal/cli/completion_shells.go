package cli

import (
	"fmt"
	"strings"
)

// bashScript runs in bash 3.2, which macOS has, and needs no bash-completion.
const bashScript = `# bash completion for userdata
_userdata() {
  local cur=${COMP_WORDS[COMP_CWORD]} prev=${COMP_WORDS[COMP_CWORD-1]} words=
  # bash splits --flag=value into three words.
  if [[ $cur == = ]]; then cur=; elif [[ $prev == = ]]; then prev=${COMP_WORDS[COMP_CWORD-2]}; fi
  COMPREPLY=()
  if [[ $COMP_CWORD == 1 ]]; then
    words='%s --help --version'
  else
    case "${COMP_WORDS[1]} $prev $cur" in
%s    esac
  fi
  [[ $words ]] || return 0 # Files.
  compopt +o default 2>/dev/null
  COMPREPLY=($(compgen -W "$words" -- "$cur"))
}
complete -o default -F _userdata userdata
`

func bashCompletion() string {
	var names []string
	var cases strings.Builder
	offer := func(pattern string, words []string) {
		fmt.Fprintf(&cases, "      %s) words=%s ;;\n", pattern, shellQuote(strings.Join(words, " ")))
	}
	for _, c := range commands() {
		names = append(names, c.name)
		var flags []string
		for _, o := range c.options() {
			for _, flag := range o.spellings() {
				flags = append(flags, flag)
				if o.value != "" {
					offer("'"+c.name+" "+flag+" '*", o.choices)
				}
			}
		}
		offer("'"+c.name+" '*' -'*", flags)
		offer("'"+c.name+" '*", argumentChoices(c.name))
	}
	return fmt.Sprintf(bashScript, strings.Join(names, " "), cases.String())
}

// zshScript works both from a folder of $fpath and sourced.
const zshScript = `#compdef userdata
_userdata() {
  if (( CURRENT == 2 )); then
    local -a subcommands=(
%s    )
    _describe command subcommands || compadd -- --help --version
    return
  fi
  shift words
  (( CURRENT-- ))
  case $words[1] in
%s  esac
}
if [[ $funcstack[1] == _userdata ]]; then _userdata "$@"; else compdef _userdata userdata; fi
`

func zshCompletion() string {
	escape := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, ":", `\:`).Replace
	among := func(choices []string) string {
		if choices == nil {
			return "_files"
		}
		return "(" + strings.Join(choices, " ") + ")"
	}
	var names, cases strings.Builder
	for _, c := range commands() {
		fmt.Fprintf(&names, "      %s\n", shellQuote(c.name+":"+c.summary))
		fmt.Fprintf(&cases, "    %s) _arguments -S \\\n", c.name)
		for _, o := range c.options() {
			for _, spec := range o.spellings() {
				if o.repeatable {
					spec = "*" + spec
				}
				if o.value == "" {
					spec += "[" + escape(o.usage) + "]"
				} else {
					spec += "=[" + escape(o.usage) + "]:" + escape(o.value) + ":" + among(o.choices)
				}
				fmt.Fprintf(&cases, "      %s \\\n", shellQuote(spec))
			}
		}
		fmt.Fprintf(&cases, "      %s ;;\n", shellQuote("*:argument:"+among(argumentChoices(c.name))))
	}
	return fmt.Sprintf(zshScript, names.String(), cases.String())
}

const fishPreamble = `# fish completion for userdata
function __userdata_command_is
    set -l words (commandline -opc)
    test "$words[2]" = "$argv[1]"
end
complete -c userdata -n __fish_use_subcommand -l help -d 'List the commands'
complete -c userdata -n __fish_use_subcommand -l version -d 'Print the version'
`

func fishCompletion() string {
	quote := func(text string) string { return "'" + strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(text) + "'" }
	only := func(choices []string) string { return " -f -a " + quote(strings.Join(choices, " ")) }
	var out strings.Builder
	out.WriteString(fishPreamble)
	for _, c := range commands() {
		fmt.Fprintf(&out, "complete -c userdata -n __fish_use_subcommand -f -a %s -d %s\n", c.name, quote(c.summary))
		within := "complete -c userdata -n '__userdata_command_is " + c.name + "'"
		if choices := argumentChoices(c.name); choices != nil {
			fmt.Fprintln(&out, within+only(choices))
		}
		for _, o := range c.options() {
			line := within + " -l " + o.long
			if o.short != "" {
				line += " -s " + o.short
			}
			if o.value != "" {
				line += " -r"
			}
			if o.choices != nil {
				line += only(o.choices)
			}
			fmt.Fprintln(&out, line, "-d", quote(o.usage))
		}
	}
	return out.String()
}

// shellQuote makes text one word for bash and zsh.
func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
