package configfile

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/sys/dirlock"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/jsonc"
	"zuno/pkg/policy"
)

// fileNames are read in this order wherever both exist.
var fileNames = [...]string{"zuno.json", "zuno.jsonc"}

const projectDirName = ".zuno"

// finder reads the config files.
type finder struct {
	files   []config.File
	layers  map[string]config.Layer // by path
	trusted []fs.FileInfo
	chosen  selection
	err     error // the first
}

// places say which files apply.
type places struct {
	workspace string // may be ""
	// implied means that nobody named the workspace, and pinned that ZUNO_WORKSPACE did.
	implied, pinned bool
	// start is where commands begin, unless startErr says why that is unknown.
	start string
	// named is the file in ZUNO_CONFIG, if any.
	named              string
	startErr, namedErr error
	// profile is the chosen one, if any, and profileFrom the flag or variable that chose it.
	profile, profileFrom string
	// realWorkspace has no links in it. If nil, no workspace's own settings apply.
	realWorkspace func() string
}

func placesOf(workspace, start string, startErr error) places {
	p := places{workspace: workspace, start: start, startErr: startErr}
	if name := os.Getenv(config.FileVariable); name != "" {
		p.named, p.namedErr = config.ExpandPath(name, config.Origin{Source: config.SourceFlag, Name: config.FileVariable})
	}
	return p
}

// findFiles reads every file that applies, or only the trusted ones if the start is unknown.
func (p places) findFiles() *finder {
	workspace, start, err := p.workspace, p.start, p.startErr
	f := &finder{files: make([]config.File, 0, 16), layers: map[string]config.Layer{}}
	f.chosen = selection{profile: p.profile, workspace: p.realWorkspace}
	// Trusted files come first, so that one is not also judged as a project's.
	f.readBoth(config.SourceManaged, paths.ManagedDir(), true)
	if f.keepFirstError(p.namedErr); p.namedErr == nil && p.named != "" {
		f.read(config.SourceNamedFile, p.named, true)
	}
	f.keepFirstError(err)
	if dir := paths.ConfigDir(); dir != "" {
		source := config.SourceGlobal
		if err == nil && isInRepository(dir, workspace, start) {
			source = config.SourceProject
		}
		failed := f.err != nil
		first := len(f.layers)
		if f.readBoth(source, dir, true); source == config.SourceProject && !failed && f.err != nil {
			f.err = policy.AsError(f.err).Hint("HOME or XDG_CONFIG_HOME leads into this repository, so the file counts as the project's; %s names a trusted one", config.FileVariable)
		}
		// The mark goes only after the directory has been set aside.
		if len(f.layers) > first && (dirlock.IsMarked(dir) || !lookup.Exists(dir)) {
			f.keepFirstError(policy.Errorf(policy.InvalidConfig, "%s appeared while a confined command could write there, so it is not trusted", dir).
				Hint("end the other Zuno in that repository; it sets the directory aside if one of its commands was running"))
		}
	}
	if err == nil {
		for _, dir := range projectDirs(start) {
			f.readBoth(config.SourceProject, dir, true)
			sub := filepath.Join(dir, projectDirName)
			if info, err := os.Lstat(sub); err == nil && !paths.Foreign(sub, info) {
				f.readBoth(config.SourceProject, sub, info.IsDir())
			}
		}
	}
	slices.SortStableFunc(f.files, func(a, b config.File) int { return int(a.Source) - int(b.Source) })
	return f
}

// ordered lists the layers as their files were read. After them come those that a
// reload kept, whose directories have gone.
func (f *finder) ordered() (layers []config.Layer) {
	rest := maps.Clone(f.layers)
	for _, file := range f.files {
		layers = append(layers, rest[file.Path])
		delete(rest, file.Path)
	}
	for _, path := range slices.Sorted(maps.Keys(rest)) {
		layers = append(layers, rest[path])
	}
	return layers
}

func (f *finder) keepFirstError(err error) {
	if f.err == nil {
		f.err = err
	}
}

// startDir is where commands start: here, unless that is outside the workspace.
func startDir(workspace string) (string, error) {
	here, err := paths.CurrentDir()
	if workspace == "" {
		return here, err
	}
	// A workspace that does not resolve is refused later, with the other paths.
	if dir, failure := filepath.EvalSymlinks(workspace); failure == nil && !paths.Within(here, dir) {
		return dir, nil
	}
	return here, err
}

// isInRepository reports whether the global config directory is part of the
// repository being worked on, as after HOME=$PWD. Whoever wrote the repository
// then wrote the config. The user's own dotfiles do not count.
func isInRepository(configDir, workspace, start string) bool {
	dir, err := filepath.EvalSymlinks(filepath.Dir(configDir))
	if err != nil {
		return false
	}
	if workspace != "" {
		if start, err = filepath.EvalSymlinks(workspace); err != nil {
			return false
		}
	}
	// This is not the search for the workspace, which passes over a home.
	for top := start; top != filepath.Dir(top); top = filepath.Dir(top) {
		git, err := os.Lstat(filepath.Join(top, ".git"))
		switch {
		case err != nil:
		case paths.Within(dir, top) || paths.Within(configDir, top):
			home, _ := filepath.EvalSymlinks(paths.Home())
			linkedFromHome := configDir == filepath.Join(paths.Home(), ".config", "zuno") && !paths.Within(home, top) && !paths.Within(configDir, top)
			return !linkedFromHome && configDir != filepath.Join(paths.AccountHome(), ".config", "zuno")
		case git.IsDir(): // otherwise it may be a submodule of the one that counts
			return false
		}
	}
	return false
}

// projectDirs lists the directories from below home, or from the root, down to dir.
func projectDirs(dir string) (dirs []string) {
	home := paths.Home()
	if home != "" && !paths.Within(dir, home) {
		home, _ = filepath.EvalSymlinks(home)
	}
	for ; dir != home; dir = filepath.Dir(dir) {
		if dirs = append(dirs, dir); dir == filepath.Dir(dir) {
			break
		}
	}
	slices.Reverse(dirs)
	return dirs
}

// mayBePlanted reports whether another user made the managed directory or the
// file in it. Only Windows lets them: anyone may create things in ProgramData.
func mayBePlanted(path string, entry fs.FileInfo) bool {
	if runtime.GOOS != "windows" {
		return false
	}
	dir, err := os.Lstat(filepath.Dir(path))
	return err != nil || paths.Foreign(filepath.Dir(path), dir) || paths.Foreign(path, entry)
}

func (f *finder) readBoth(source config.Source, dir string, direct bool) {
	for _, name := range fileNames {
		f.read(source, filepath.Join(dir, name), direct)
	}
}

// read adds one file. Direct is false if its directory is a link, which may lead anywhere.
func (f *finder) read(source config.Source, path string, direct bool) {
	status, err := f.tryRead(source, path, direct)
	if f.keepFirstError(err); err != nil {
		status = config.StatusInvalid
	}
	f.files = append(f.files, config.File{Source: source, Path: path, Status: status})
}

func (f *finder) tryRead(source config.Source, path string, direct bool) (config.FileStatus, error) {
	entry, err := os.Lstat(path)
	if err != nil {
		if isAbsent(source, err) {
			return config.StatusAbsent, nil
		}
		return "", unreadable(path, err)
	}
	target := entry
	if entry.Mode().Type() == fs.ModeSymlink {
		target, err = os.Stat(path)
	}
	project := source == config.SourceProject
	switch {
	case project && (paths.Foreign(path, entry) || err == nil && paths.Foreign(path, target)),
		source == config.SourceManaged && mayBePlanted(path, entry):
		return config.StatusForeign, nil
	case err != nil: // a link that leads nowhere may have lost restrictions
		return "", unreadable(path, err)
	case project && slices.ContainsFunc(f.trusted, func(t fs.FileInfo) bool { return os.SameFile(t, target) }):
		return config.StatusTrusted, nil
	case !project:
		f.trusted = append(f.trusted, target)
	}
	text, opened, err := readText(path, target)
	if err != nil {
		return "", err
	}
	d := decoder{source: source, name: path, chosen: &f.chosen, hideText: project && (!direct || !os.SameFile(entry, opened))}
	layer, err := d.decode(text)
	f.layers[path] = append(f.layers[path], layer...)
	return config.StatusRead, err
}

// isAbsent reports whether a failed look-up means that there is no such layer.
// A directory that the user cannot enter holds nothing of theirs, but it may
// hold the administrator's policy.
func isAbsent(source config.Source, err error) bool {
	if source == config.SourceNamedFile {
		return false
	}
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) ||
		source != config.SourceManaged && (errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ELOOP))
}

// readText reads a regular file, up to one byte more than the parser takes. It
// returns what it opened, since path may have been replaced after it was seen.
func readText(path string, seen fs.FileInfo) (string, fs.FileInfo, error) {
	if !seen.Mode().IsRegular() { // merely opening a device can act on it
		return "", nil, notRegular(path)
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return "", nil, unreadable(path, err)
	}
	defer file.Close()
	opened, err := file.Stat()
	if err != nil || !opened.Mode().IsRegular() {
		return "", nil, notRegular(path)
	}
	// Keeping to the size also spares the kernel's files, where a read may wait for ever.
	text := make([]byte, min(opened.Size(), jsonc.MaxSize+1))
	if _, err := io.ReadFull(file, text); err != nil {
		return "", nil, unreadable(path, err)
	}
	return string(text), opened, nil
}

func notRegular(path string) error {
	return policy.Errorf(policy.InvalidConfig, "%s is not a regular file", path).Hint("replace it with a file, or remove it")
}

func unreadable(path string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return policy.Errorf(policy.InvalidConfig, "cannot read the config file %s: %v", path, err).
		Hint("check its name, its permissions, and where any link leads")
}
