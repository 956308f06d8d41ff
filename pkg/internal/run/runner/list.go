package runner

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"zuno/pkg/internal/confine/box"
	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/run/gate"
	"zuno/pkg/policy"
)

// Entry is a file that [Runner.List] found.
type Entry struct {
	Path             string
	IsDir, IsProgram bool
}

const (
	listTimeout = 2 * time.Second
	// lister prints a kind and a path for each file in its other arguments that starts with the first.
	lister = `p=$1; shift; n=0; for d do for f in "${d%/}/$p"*; do
		if [ -d "$f" ]; then k=d; elif [ -x "$f" ]; then k=x; elif [ -e "$f" ]; then k=f; else continue; fi
		[ $((n+=1)) -le 20000 ] || exit 1; printf '%s%s\0' $k "$f"; done; done`
)

// List returns the files in dirs whose names start with prefix, as an agent's commands
// see them. Only the sandbox knows its own /tmp and home, so it is asked.
func (r *Runner) List(agent string, dirs []string, prefix string) (entries []Entry, err error) {
	err = r.look(agent, func(r *Runner, d *decision) (err error) {
		if d.outcome.Kind != decide.Confined {
			entries = listOnHost(dirs, prefix)
		} else if entries, err = r.listInSandbox(d, dirs, prefix); err != nil || len(entries) == 0 {
			return err
		}
		if d.policy.Mode == policy.DangerFullAccess {
			return nil
		}
		files, err := r.views.Look(d.policy)
		entries = slices.DeleteFunc(entries, func(e Entry) bool { return err != nil || files.IsHidden(e.Path) })
		return err
	})
	return entries, err
}

// Peek returns a file's content, if an agent's commands may read it.
func (r *Runner) Peek(agent, path string) (content []byte, err error) {
	err = r.look(agent, func(r *Runner, d *decision) error {
		file, _, err := r.findFile(d.policy, path, gate.FileRead)
		if err == nil {
			content, err = file.Read()
		}
		return err
	})
	return content, err
}

// look resolves an agent's policy for work of Zuno's own, which has no gate or record.
func (r *Runner) look(agent string, work func(*Runner, *decision) error) error {
	r, fault := r.Current()
	d, err := r.newDecision(caller{agent: agent}, nil, r.redactor)
	if err = cmp.Or(fault, err); err != nil {
		return err
	}
	return r.resolve(d, func() error { return work(r, d) })
}

func (r *Runner) listInSandbox(d *decision, dirs []string, prefix string) (entries []Entry, err error) {
	c := &command{decision: d, program: append(Argv{"/bin/sh", "-c", lister, "sh", prefix}, dirs...).spell()}
	planned, err := r.plan(c)
	if err != nil {
		return nil, err
	}
	var out strings.Builder
	pending, err := r.launch(c, planned, box.Options{Stdout: &out, Timeout: listTimeout})
	if err != nil {
		return nil, err
	}
	prepared, err := pending.Ready()
	if err != nil {
		return nil, err
	}
	process, err := prepared.Start()
	if err != nil {
		return nil, err
	}
	result, err := process.Wait(func() {})
	r.pool.mu.Lock()
	r.pool.warnings = append(r.pool.warnings, result.Warnings...)
	r.pool.mu.Unlock()
	if err != nil || result.ExitCode != 0 {
		return nil, err // a part of the list could complete to the wrong name
	}
	for record := range strings.SplitSeq(out.String(), "\x00") {
		if len(record) > 1 {
			entries = append(entries, Entry{Path: record[1:], IsDir: record[0] == 'd', IsProgram: record[0] == 'x'})
		}
	}
	return entries, nil
}

func listOnHost(dirs []string, prefix string) (entries []Entry) {
	for _, dir := range dirs {
		found, _ := os.ReadDir(dir) // what cannot be read has nothing to offer
		for _, file := range found {
			name := file.Name()
			if !strings.HasPrefix(name, prefix) || prefix == "" && name[0] == '.' {
				continue
			}
			path := filepath.Join(dir, name)
			if info, err := os.Stat(path); err == nil {
				entries = append(entries, Entry{Path: path, IsDir: info.IsDir(), IsProgram: !info.IsDir() && info.Mode()&0o111 != 0})
			}
		}
	}
	return entries
}
