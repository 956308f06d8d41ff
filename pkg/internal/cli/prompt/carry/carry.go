// Package carry takes a shell's variables, functions, aliases and umask from one line of
// the prompt to the next. Each line has a shell of its own, so that the gates can judge it.
//
// [Wrapper] reads the state as a script, and writes the shell's own listings back.
// Commands can write those too, so they are parsed, never replayed, and the gates are
// given just what the next shell is.
package carry

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"zuno/pkg/internal/run/gate"
	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/text/shellparse"
)

// Wrapper runs the line that its arguments make up, in sh, bash or zsh. It reads [State.Script] from
// descriptor 4 and reports to descriptor 3, and the line gets neither. The traps wait for a program
// that takes Ctrl-C itself, such as a debugger, and then end the line. zsh runs a trap with the
// line's descriptors, so there it must leave the line before it can report.
//
// It is one line, so that no alias applies to it.
const Wrapper = `zuno_variables() { case ${BASH_VERSION-} in 3*) (set -o posix; set);; ?*) declare -p;; *) set;; esac; printf '\0'; export; printf '\0'; }; ` +
	`zuno_aliases() { alias; }; if [ "${ZSH_VERSION-}" ]; then eval '` + zshListings + `'; fi; ` +
	`zuno_report() { set +aeuvx; unset -f alias declare printf type typeset umask; trap - EXIT; printf '%s\0' "$1" "$PWD" "${OLDPWD-}"; umask; printf '\0'; zuno_variables; zuno_aliases; printf '\0'; unset -f zuno_variables zuno_aliases; ` +
	`case ${BASH_VERSION-}${ZSH_VERSION-} in ?*) typeset -f;; *) zuno_types;; esac; printf '\0'; }; ` +
	`zuno_return() { return "$1"; }; logout() { exit "$@"; }; ` +
	`zuno_line=; for zuno_piece do zuno_line=$zuno_line$zuno_piece; shift; done; ` +
	`case ${BASH_VERSION:+bash}${ZSH_VERSION:+zsh} in bash) shopt -s expand_aliases;; '') source() { . "$@"; };; esac; ` +
	`zuno_variables >&3; . /dev/fd/4 || exit; exec 4<&-; printf 'ready\0' >&3; ` +
	`if [ "${ZSH_VERSION-}" ]; then trap 'zuno_status=$?; break 99' INT QUIT; else trap '\exit' INT QUIT; trap '{ \zuno_report left >&3; } 2>/dev/null' EXIT; fi; ` +
	`for zuno_piece in 1; do zuno_return "$zuno_last"; eval "$zuno_line" 3>&-; { zuno_status=$?; } 2>/dev/null; done; ` +
	`{ zuno_report ended >&3; } 2>/dev/null; exit "${zuno_status-0}"`

// zshListings stand in for zsh's own, which spell bytes in a way that no other shell reads. Its IFS holds a NUL.
const zshListings = `zuno_variables() { emulate -L zsh; local zuno_n zuno_t zuno_all zuno_nul=${(#):-0}; for zuno_n zuno_t in ${(kv)parameters}; do ` +
	`case $zuno_t in *hide*|*local*|undefined) ;; a*) zuno_all+="$zuno_n=()$zuno_nul";; *) zuno_all+="$zuno_n=${(qq)${(P)zuno_n}//$zuno_nul}$zuno_nul";; esac; done; ` +
	`printf "%s\n" ${(0)zuno_all}; printf "\0"; printf "%s=\n" ${(k)parameters[(R)*export*]}; printf "\0"; }; ` +
	`zuno_aliases() { emulate -L zsh; local zuno_n; for zuno_n in ${(k)aliases}; do printf "%s=%s\n" $zuno_n ${(qq)aliases[$zuno_n]}; done; }`

// reserved are the names that [Wrapper] calls or defines, and those that a shell calls
// by itself. A function or alias by such a name would run where no gate sees it.
const reserved = ". : [ alias break builtin cd chpwd command command_not_found_handle command_not_found_handler declare emulate eval exec exit export " +
	"local logout printf return set source trap type typeset umask unset zshexit zsh_directory_name"

func isReserved(name string) bool {
	return strings.HasPrefix(name, "zuno_") || strings.HasPrefix(name, "TRAP") || argv.OneOf(name, reserved)
}

// State is what one line leaves for the next.
type State struct {
	gate.Carried
	// Umask is in octal, or "" for Zuno's own.
	Umask string

	// listing is what Functions was parsed from.
	listing string
}

// Line is what a shell needs to know besides the state.
type Line struct {
	LastStatus  int
	PreviousDir string
	// Defines are the functions that the line may define, for a shell that cannot list its own.
	Defines map[string]*shellparse.Command
}

// Script gives a shell the state.
func (s State) Script(line Line) string {
	var out strings.Builder
	fmt.Fprintf(&out, "zuno_last=%d\n", line.LastStatus)
	names := slices.AppendSeq(slices.Collect(maps.Keys(s.Functions)), maps.Keys(line.Defines))
	fmt.Fprintf(&out, "zuno_types() { type zuno_types %s; }\n", shellparse.Join(names))
	if previous := shellparse.Quote(line.PreviousDir); line.PreviousDir != "" { // zsh does not take OLDPWD from the environment
		fmt.Fprintf(&out, "if [ \"${ZSH_VERSION-}\" ] && cd %s 2>/dev/null; then cd \"$OLDPWD\" || exit; fi\n", previous)
	}
	if s.Umask != "" {
		fmt.Fprintf(&out, "umask %s\n", s.Umask)
	}
	for name, v := range s.Variables {
		switch {
		case v.Unset:
			fmt.Fprintf(&out, "unset %s\n", name)
		case v.Exported:
			fmt.Fprintf(&out, "export %s=%s\n", name, shellparse.Quote(v.Value))
		default:
			fmt.Fprintf(&out, "unset %s; %[1]s=%s\n", name, shellparse.Quote(v.Value))
		}
	}
	for _, function := range s.Functions {
		fmt.Fprintf(&out, "eval %s\n", shellparse.Quote(function.Source))
	}
	out.WriteString("{\n") // read whole, before any alias is in force
	for name, text := range s.Aliases {
		fmt.Fprintf(&out, "alias %s\n", shellparse.Quote(name+"="+text))
	}
	return out.String() + ":; }\n"
}

// ForGit returns the state for a line under the Git grant, of which the runner left this much.
func (s State) ForGit(left gate.Carried) State {
	kept := State{Carried: left}
	if n := len(s.Umask); n > 2 && strings.Trim(s.Umask[n-2:], "2367") == "" { // others cannot write what Git makes
		kept.Umask = s.Umask
	}
	return kept
}
