package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// bench is the setting that every measurement shares.
type bench struct {
	rounds    int
	uid       int
	bin       string
	dir       string // holds this user's home and workspaces
	home      string
	workspace string // an empty Git repository
	env       []string
	peers     []sandbox
	stderr    *os.File // what the latest command said; a file, so that no copying is timed
}

// newBench makes a fresh home and workspace, and sets the peers up there.
func newBench(opts options, peers []peer) (*bench, error) {
	cache, err := filepath.Abs(opts.cache)
	if err := errors.Join(err, os.MkdirAll(cache, 0o755)); err != nil {
		return nil, err
	}
	if cache, err = filepath.EvalSymlinks(cache); err != nil {
		return nil, err
	}
	if strings.HasPrefix(cache, "/tmp/") || strings.HasPrefix(cache, "/var/tmp/") {
		return nil, fmt.Errorf("a home in %s would be invisible to the sandboxes; choose another place with -cache", cache)
	}
	dir := filepath.Join(cache, "uid-"+strconv.Itoa(opts.uid))
	b := &bench{
		rounds: opts.rounds, uid: opts.uid, bin: filepath.Join(dir, "bin"), dir: dir,
		home: filepath.Join(dir, "home"), workspace: filepath.Join(dir, "small"),
	}
	if err := errors.Join(os.RemoveAll(b.home), os.RemoveAll(b.workspace), os.RemoveAll(b.bin)); err != nil {
		return nil, err
	}
	// Users run installed copies, as of the peers. The kernel maps those faster than a linker's own output.
	for _, name := range []string{"zuno", "zuno-shell", "zuno-guard", "zuno-probe"} {
		if err := setUp("install", "-D", filepath.Join(opts.bin, name), filepath.Join(b.bin, name)); err != nil {
			return nil, err
		}
	}
	path, err := makeHome(b.home)
	if err != nil {
		return nil, err
	}
	b.env = []string{"HOME=" + b.home, "PATH=" + path, "SHELL=/bin/sh", "LANG=C.UTF-8", "GOWORK=off"}
	for _, p := range peers {
		s, err := p.configure(p.modules(cache), b.home)
		if err != nil {
			return nil, fmt.Errorf("setting up %s (-peers can leave it out): %w", p, err)
		}
		s.version = p.name + " " + p.version
		b.peers = append(b.peers, s)
	}
	if err := errors.Join(b.handOver(b.home), b.makeRepository(b.workspace)); err != nil {
		return nil, err
	}
	b.stderr, err = os.OpenFile(filepath.Join(dir, "stderr"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o644)
	return b, err
}

func writeFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o644)
}

// makeRepository turns dir into a Git repository of the measuring user.
func (b *bench) makeRepository(dir string) error {
	if err := setUp("git", "init", "-q", dir); err != nil {
		return err
	}
	return b.handOver(dir)
}

// handOver gives a tree to the measuring user.
func (b *bench) handOver(dir string) error {
	if b.uid == os.Getuid() {
		return nil
	}
	return filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, b.uid, b.uid)
	})
}

// setUp runs a command as the caller, keeping its output out of the report.
func setUp(name string, args ...string) error {
	cmd := exec.Command(name, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stderr, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%v: %w", cmd, err)
	}
	return nil
}

// command prepares argv to run in a workspace, as the measuring user and with the scratch home.
func (b *bench) command(workspace string, argv []string) *exec.Cmd {
	_ = b.stderr.Truncate(0) // At worst a failure is reported with earlier lines too.
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = workspace, b.env, b.stderr
	if b.uid != os.Getuid() {
		cmd.SysProcAttr = asUser(b.uid)
	}
	return cmd
}

// zuno runs a command that is not timed.
func (b *bench) zuno(workspace string, args ...string) error {
	_, err := b.timeOnce(workspace, &trial{argv: append([]string{filepath.Join(b.bin, "zuno")}, args...)})
	return err
}

// failure adds to err the command that caused it, and what that command said.
func (b *bench) failure(cmd *exec.Cmd, err error) error {
	said, readErr := os.ReadFile(b.stderr.Name())
	return errors.Join(fmt.Errorf("%v: %w\n%s", cmd, err, said), readErr)
}
