package gitview

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/policy"
)

// The subcommands that look at the work tree. The rest do not, or do so by calling one of these.
const (
	readers = "status diff diff-files diff-index ls-files describe blame annotate grep clean"
	// stagers could put a masked file's stand-in into the index.
	stagers = "add stage update-index"
	writers = "commit stash checkout switch restore reset merge pull rebase cherry-pick revert am apply rm mv read-tree checkout-index sparse-checkout"
	// listers look for untracked files.
	listers = "status ls-files add stage commit stash"
)

// viewVariable names the Git directory whose private index a call has inherited.
const viewVariable = "ZUNO_GIT_VIEW"

// Main acts as git and exits, if this program is mounted in Git's place. Otherwise it returns.
func Main() {
	if !strings.HasPrefix(filepath.Base(os.Args[0]), "git") {
		return
	}
	self, err := os.Executable()
	listed, readErr := os.ReadFile(wire.GitViewFile)
	if err = errors.Join(err, readErr); err == nil {
		var code int
		if code, err = serve(parseCall(wire.GitPrograms+self, os.Args), wire.DecodeGitView(string(listed))); err == nil {
			os.Exit(code)
		}
	}
	os.Exit(notice.Fail(os.Stderr, err))
}

func serve(c call, view wire.GitView) (int, error) {
	if err := checkHooksPath(c, view); err != nil {
		return 0, err
	}
	usesWorkTree := c.is(readers) || c.is(stagers) || c.is(writers)
	inherited := os.Getenv(viewVariable)
	if !usesWorkTree && inherited == "" {
		return 0, c.become()
	}
	r, found := openRepository(c, view)
	if inherited != "" && (!found || inherited != r.gitDir || c.is("init clone worktree")) {
		disown()
	}
	if !found || !usesWorkTree || c.has("-h --help") {
		return 0, c.become()
	}
	if c.is("clean") {
		c = r.spareFromCleaning(c)
	}
	if r.writable && len(r.masked) == 0 || os.Getenv(viewVariable) != "" {
		if err := r.checkWrites(c); err != nil {
			return 0, err
		}
		return 0, c.become()
	}
	if !r.writable && !c.is(readers) {
		return 0, c.become() // Git's own error says what is read-only
	}
	return r.runInView(c)
}

// checkHooksPath refuses the first step of installing hooks in a protected directory. An
// installer such as husky then gives up in peace, where a later step would fail `npm install`.
func checkHooksPath(c call, view wire.GitView) error {
	if !c.is("config") || len(c.rest) != 2 || !strings.EqualFold(c.rest[0], "core.hooksPath") {
		return nil
	}
	if r, found := openRepository(c, view); found && r.writable {
		if name := r.protected.over(filepath.Clean(c.rest[1])); name != "" {
			return policy.Errorf(policy.PermissionDenied, "no hooks are installed, since %s is protected", name).Hint("install them outside Zuno")
		}
	}
	return nil
}

// disown keeps a private index from a call that is about another repository.
func disown() {
	if strings.Contains(os.Getenv("GIT_INDEX_FILE"), scratchPrefix) {
		_ = os.Unsetenv("GIT_INDEX_FILE")
	}
	_ = os.Unsetenv(viewVariable)
}

const scratchPrefix = "zuno-git-"

func (r *repository) runInView(c call) (int, error) {
	// A signal must not end this process between Git's last write and its publication.
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	scratch, err := os.MkdirTemp("/tmp", scratchPrefix)
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(scratch)
	if !r.writable { // git-lfs stores each file that it is asked to compare
		c = c.withSetting("lfs.storage", scratch)
	}
	if len(r.masked) > 0 && c.is(listers) {
		if c, err = r.ignoreMasked(c, scratch); err != nil {
			return 0, err
		}
		r.global = c.global
	}
	index, err := r.openIndex(scratch, c.is(stagers))
	if err == nil {
		err = r.checkWrites(c)
	}
	if err != nil {
		return 0, err
	}
	if index == nil || c.is(readers) {
		return c.run(signals, func() {}), nil
	}
	// Publishing as Git goes leaves the host's index right even if the sandbox is killed.
	code := c.run(signals, func() { _ = index.publish() })
	return code, index.publish()
}

// become replaces this process by the real git.
func (c call) become() error {
	return &os.PathError{Op: "exec", Path: c.program, Err: syscall.Exec(c.program, c.argv(), os.Environ())}
}

// run runs the real git, calls meanwhile again and again, and returns the exit code.
func (c call) run(signals <-chan os.Signal, meanwhile func()) int {
	runtime.LockOSThread() // Pdeathsig follows the thread
	git := &exec.Cmd{
		Path: c.program, Args: c.argv(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		SysProcAttr: &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM},
	}
	if err := git.Start(); err != nil {
		return notice.Fail(os.Stderr, err)
	}
	ended, ticks := make(chan struct{}), time.Tick(10*time.Millisecond)
	go func() { _ = git.Wait(); close(ended) }() // its state says how it ended
	for {
		select {
		case received := <-signals:
			_ = git.Process.Signal(received)
		case <-ticks:
			meanwhile()
		case <-ended:
			if status := git.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
				return policy.ExitSignal + int(status.Signal())
			}
			return git.ProcessState.ExitCode()
		}
	}
}

// checkWrites refuses a call that would stop half way, at a path that it cannot change.
func (r *repository) checkWrites(c call) error {
	if !r.writable || len(r.masked)+len(r.protected) == 0 {
		return nil
	}
	// Once it has left the index, as by `git read-tree --empty`, no `git add` here can bring it back.
	if c.is("commit") && len(r.masked) > 0 {
		for _, name := range r.diff("--cached", "--diff-filter=D") {
			if r.masked.over(name) != "" {
				return policy.Errorf(policy.PermissionDenied, "git commit would delete %s, which is hidden or filtered, so it was not started", name).
					Hint("keep it with `git restore --staged`, or commit its removal outside Zuno")
			}
		}
	}
	written, err := r.patchedBy(c)
	if err != nil {
		return err
	}
	written = append(written, r.writtenBy(c)...)
	i := slices.IndexFunc(written, func(name string) bool { return r.masked.over(name)+r.protected.over(name) != "" })
	if i < 0 {
		return nil
	}
	refusal := func(state string) *policy.Error {
		return policy.Errorf(policy.PermissionDenied, "git %s would change %s, which is %s, so it was not started", c.subcommand, written[i], state)
	}
	if r.masked.over(written[i]) != "" {
		return refusal("hidden or filtered").Hint("run this one command outside Zuno")
	}
	name := r.protected.over(written[i])
	if name == ".agents" || name == ".zuno" { // no flag lifts these
		return refusal("protected").Hint("run this one command outside Zuno")
	}
	return refusal("protected").Hint("run this one command outside Zuno; for an agent's or editor's settings, --write %s also allows it", filepath.Join(r.top, name))
}
