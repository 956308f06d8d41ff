package layout

import (
	"errors"
	"io/fs"
	"path/filepath"

	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/sys/safefile"
	"zuno/pkg/policy"
)

// DataVolume is a second way to most files on macOS.
const DataVolume = "/System/Volumes/Data"

// sharedMemory is the one part of /dev that holds ordinary files.
const sharedMemory = "/dev/shm"

// temporaryDirs are fresh for each sandbox. macOS cannot replace them, so it closes them.
func temporaryDirs() []string {
	if onMac {
		return []string{"/tmp", "/var/tmp", DataVolume}
	}
	return []string{"/tmp", "/var/tmp", sharedMemory}
}

// SpareRuntimeDir serves a caller that has no XDG_RUNTIME_DIR, at the cost of no mount. It may be "".
func (l *Layout) SpareRuntimeDir() string {
	if onMac || !l.IsOwn(sharedMemory) {
		return ""
	}
	return sharedMemory
}

func (b *builder) addRoot(root File) {
	b.roots = append(b.roots, root)
	b.claim(Mount{Kind: mount.Writable, Source: root})
}

// inRoot reports whether path lies in a root as granted.
func (b *builder) inRoot(path string) bool { return b.tree.claimOver(mount.Writable, path) != nil }

func (b *builder) claimRoots() error {
	for _, dir := range temporaryDirs() {
		if found := b.follow(dir); found.IsDir() {
			b.claim(Mount{Kind: mount.Temporary, Source: found.File, OwnerOnly: dir == sharedMemory})
		}
	}
	workspace, err := Workspace(b.policy)
	if err != nil {
		return err
	}
	b.Workspace = b.follow(workspace).File
	// All roots come first, since a link in any of them is suspect on the way to another.
	writing := b.policy.Mode == policy.WorkspaceWrite
	if writing {
		b.addRoot(b.Workspace)
		for _, path := range b.policy.WritableRoots {
			b.addRoot(b.follow(lookup.Join(b.Workspace.Path, path)).File)
		}
	}
	if _, err := b.configured("workspace", workspace); err != nil {
		return err
	}
	if !b.Workspace.IsDir() {
		return policy.Errorf(policy.InvalidPath, "workspace %s is not a directory", workspace).Hint("give --workspace a directory")
	}
	for _, path := range b.policy.WritableRoots {
		if b.liftsAbsentName(path) {
			continue
		}
		root, err := b.configured(writableRoot, path)
		if err != nil {
			return err
		}
		if root.Info == nil && writing {
			b.missingRoots = append(b.missingRoots, root.Path)
		}
	}
	if err := b.claimConfigured(mount.Readable, "readable root", b.policy.ReadableRoots); err != nil {
		return err
	}
	if !writing || !b.policy.Confined() {
		return nil
	}
	return b.checkRoots()
}

const writableRoot = "writable root"

// canBeMade reports whether a path is simply missing, and no link leads into what is.
func (b *builder) canBeMade(found lookup.Found) bool {
	return errors.Is(found.Err, fs.ErrNotExist) && b.follow(found.Path).Info == nil &&
		!found.AnyLink(func(link string) bool { return b.follow(link).Info == nil })
}

// MakeRoots makes the writable roots that are missing, as [Open] would.
func MakeRoots(p policy.Policy) error {
	b, err := collect(p, Command{})
	if err != nil {
		return err
	}
	return b.makeRoots()
}

// makeRoots makes the missing writable roots, but none in a protected or hidden place.
func (b *builder) makeRoots() error {
	for _, path := range b.missingRoots {
		err := errors.New("it is missing, and protected or hidden")
		if b.tree.claimOver(mount.Protected, path) == nil && b.tree.claimOver(mount.Hidden, path) == nil {
			err = safefile.MakeDir(path)
		}
		if err != nil {
			return policy.Errorf(policy.InvalidPath, "cannot make the writable root %s: %v", path, err).Hint("correct its spelling, or leave it out")
		}
	}
	return nil
}

func (b *builder) checkRoots() error {
	workspace := b.Workspace.Path
	for _, home := range b.homes {
		if paths.Within(home, workspace) {
			return tooWide(workspace, "holds the home directory")
		}
	}
	if workspace == filepath.Dir(workspace) {
		return tooWide(workspace, "is the whole file system")
	}
	if err := b.checkDotDirectory(); err != nil {
		return err
	}
	for _, root := range b.roots {
		if (paths.Within(root.Path, "/dev") && !paths.Within(root.Path, sharedMemory)) ||
			paths.Within(root.Path, "/proc") || paths.Within(root.Path, "/sys") {
			return policy.Errorf(policy.InvalidPolicy, "%s belongs to the kernel and cannot be made writable", root.Path).
				Hint("name an ordinary directory")
		}
	}
	for _, own := range [...]string{paths.ConfigDir(), paths.StateDir(), paths.ManagedDir()} {
		if own == "" {
			continue
		}
		place := b.follow(own)
		if own == paths.ConfigDir() && b.isLinkedIn(place) {
			b.guardConfigDir(place.File)
			continue
		}
		_, root := b.plantedLink(place)
		if root == nil {
			root = b.tree.claimOver(mount.Writable, place.Path)
		}
		if root != nil {
			return policy.Errorf(policy.InvalidPolicy, "writable root %s holds %s, where a command could rewrite Zuno's own config or records", root.Target, own).
				Hint("make a narrower directory writable, such as one inside %s", root.Target)
		}
	}
	return nil
}

func tooWide(workspace, why string) error {
	return policy.Errorf(policy.InvalidPolicy, "the workspace, %s, %s: too much to make writable", workspace, why).
		Hint("change to a project directory, or name one with --workspace DIR").
		Hint("or run without writing: --sandbox read-only")
}
