package runner

import "zuno/pkg/internal/text/shellparse"

// describe is the command as a person would type it.
func (a *attempt) describe() string {
	if a.Script != "" && a.Client && a.Dir != "" {
		return "cd " + shellparse.Quote(a.Dir) + "; " + a.Script
	}
	if a.Script != "" {
		return a.Script
	}
	return shellparse.Join(a.Args)
}
