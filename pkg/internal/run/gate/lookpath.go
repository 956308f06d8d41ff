package gate

import (
	"os"
	"path/filepath"
	"strings"

	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/run/gate/trace"
	"zuno/pkg/internal/run/gate/winshell"
	"zuno/pkg/internal/sys/paths"
)

// lookPath returns the first program with the call's bare name in those
// directories of the command's PATH that pass the filter, or "".
func (j *judgement) lookPath(c trace.Call, filter func(dir string) bool) string {
	name := c.Args[0].Text
	if strings.Contains(name, "/") {
		return ""
	}
	if j.command.Windows {
		return winshell.LookInDir(c)
	}
	list, _ := trace.Getenv(j.command.Env, "PATH")
	for _, dir := range filepath.SplitList(list) {
		if !filter(dir) {
			continue
		}
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(c.Dir, dir)
		}
		file := filepath.Join(dir, name)
		if info, err := os.Stat(file); !argv.Known(dir) || err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return file
		}
	}
	return ""
}

// inWorkspace reports whether a path is in the workspace once links are followed.
func (j *judgement) inWorkspace(file string) bool {
	target, err := filepath.EvalSymlinks(file)
	if err != nil {
		return false
	}
	if paths.Within(target, j.Workspace) {
		return true
	}
	workspace, err := filepath.EvalSymlinks(j.Workspace)
	return err == nil && paths.Within(target, workspace)
}

// isSystemProgram reports whether a call by this name runs the program that PATH leads to, and that
// is root's file outside the workspace.
func (j *judgement) isSystemProgram(program, name, dir string) bool {
	file := j.lookPath(trace.Call{Args: []argv.Field{{Text: program}}, Dir: dir}, func(string) bool { return true })
	if name != program && name != file {
		return false
	}
	info, err := os.Stat(file)
	return err == nil && paths.RootOwned(info) && !paths.Within(file, j.Workspace) && !j.inWorkspace(file)
}
