package gate

import (
	"strings"

	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/run/gate/trace"
)

// override follows a variable that the command's author put in its environment.
// It counts as an assignment in the script would.
func (r *reader) override(entry string) {
	name, value, _ := strings.Cut(entry, "=")
	if r.Windows {
		name = strings.ToUpper(name)
	}
	if argv.OneOf(name, "PWD OLDPWD TERM") || trace.IsCosmetic(name) {
		return
	}
	r.checkStartUp(name)
	if !argv.OneOf(name, gitIdentity) {
		r.Plain = false
	}
	defer r.Undo(r.Mark()) // the value is in the environment already
	r.Export(name, value)
}

// checkStartUp notes a variable that a shell runs or expands before its script.
func (r *reader) checkStartUp(name string) {
	if argv.OneOf(name, "BASH_ENV ZDOTDIR SHELLOPTS BASHOPTS PS4") || strings.HasPrefix(name, "BASH_FUNC_") {
		r.MarkIncomplete("its environment sets " + argv.Quote(name))
	}
}

// gitIdentity are the variables that only fill in a commit.
const gitIdentity = "GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_AUTHOR_DATE GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL GIT_COMMITTER_DATE"
