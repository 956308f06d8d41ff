package gate

import "strings"

// override follows a variable that the command's author put in its environment.
// It counts as an assignment in the script would.
func (r *reader) override(entry string) {
	name, value, _ := strings.Cut(entry, "=")
	if r.windows {
		name = strings.ToUpper(name)
	}
	if among(name, "PWD OLDPWD TERM") || isCosmetic(name) {
		return
	}
	// A shell runs or expands these before its script.
	if among(name, "BASH_ENV ZDOTDIR SHELLOPTS BASHOPTS PS4") || strings.HasPrefix(name, "BASH_FUNC_") {
		r.suspect("its environment sets " + show(name))
	}
	if !among(name, gitIdentity) {
		r.plain = false
	}
	defer r.undo(len(r.trail)) // the value is in the environment already
	r.export(name, value)
}

// gitIdentity are the variables that only fill in a commit.
const gitIdentity = "GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_AUTHOR_DATE GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL GIT_COMMITTER_DATE"
