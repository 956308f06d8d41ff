package bwrap

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/paths"
)

// bareView is all that bwrap mounts when Zuno makes the rest. The host's files are
// as writable as outside at first, so that a clone of a writable root keeps what
// the host restricts below it. PID 1 starts nothing until they are read-only.
func bareView() []string { return []string{"--dev-bind", "/", "/", "--proc", "/proc"} }

// blankDir holds what every mask and made file is a clone of.
const blankDir = "/dev/.zuno"

// plain is what bwrap adds to every mount but a device's.
const plain = mount.NoSetuid | mount.NoDevices

// isStandInFile reports whether m is a file of Zuno's, empty or not.
func isStandInFile(m layout.Mount) bool {
	return m.Kind == mount.Made || (m.Kind == mount.Hidden && !m.IsDir())
}

func freshMode(m layout.Mount) string {
	if m.Kind == mount.Home || m.OwnerOnly {
		return "0700"
	}
	return "1777"
}

// scriptWriter turns a list of mounts into a script that builds on [bareView].
type scriptWriter struct {
	*mount.Script
	// own says of each directory mounted or made so far whether it is the sandbox's
	// own, where mount points have to be made.
	own map[string]bool
	// standIns is the directory of emptyDir, emptyFile and the made files.
	standIns            string
	emptyDir, emptyFile mount.Handle
}

// mountScript makes what [mountArguments] would. draftDir is the overlay's, and
// console the caller's terminal. Either may be "".
func mountScript(mounts []layout.Mount, draftDir, console string, writableProc bool) *mount.Script {
	w := scriptWriter{Script: mount.NewScript(len(mounts) + 20), own: map[string]bool{"/": false}}
	pins, mounts := splitPins(mounts)
	mounts = slices.Concat(standardDevices(console), mounts)
	// Every source is taken before anything covers it. That also keeps the time
	// linear, since a clone looks at each mount on the one that it is taken from.
	clones := make([]mount.Handle, len(mounts))
	for i, m := range mounts {
		if (m.Kind.IsHosts() && !m.InDraft) || (m.Kind == mount.Home && !m.IsFresh()) {
			clones[i] = w.cloneOfHost(m)
		}
	}
	if i := slices.IndexFunc(mounts, func(m layout.Mount) bool { return m.Overlay }); i >= 0 {
		clones[i] = w.newOverlay(mounts[i].Target, draftDir)
	}
	var proc mount.Handle
	if writableProc {
		proc = w.Clone(w.Open("/proc"))
	}
	w.RestrictAll(w.Open("/"), mount.ReadOnly|plain)
	if writableProc {
		w.attachAndClose(proc, "/proc")
	}
	if len(pins) > 0 {
		w.pin(pins, false)
	}
	w.makeDev()
	w.makeStandIns(mounts, blankDir)
	var seal []mount.Handle
	for i, m := range mounts {
		if m.Kind == mount.Link {
			w.makeLink(m)
			continue
		}
		w.makeMountPoint(m.Target, m.IsDir())
		isEmpty := m.Kind == mount.Hidden || m.Kind == mount.Private
		holdsMore := i+1 < len(mounts) && paths.Within(mounts[i+1].Target, m.Target)
		switch {
		case m.Overlay:
			w.attachOverlay(mounts[i:], clones[i:], pins)
		case m.IsFresh():
			w.Close(w.tmpfs(m.Target, freshMode(m)))
		case isEmpty && holdsMore:
			seal = append(seal, w.tmpfs(m.Target, "0755"))
		case isEmpty || m.Kind == mount.Made:
			w.attachStandIn(i, m)
		default:
			w.attachAndClose(clones[i], m.Target)
			w.own[m.Target] = false
		}
	}
	for _, dir := range seal {
		w.Restrict(dir, mount.ReadOnly)
	}
	return w.Script
}

// pin makes the pins of the host's directories, or of the draft's.
func (w *scriptWriter) pin(pins []layout.Mount, inDraft bool) {
	anything := w.Open("/proc/sys/kernel") // no command will see it
	for _, pin := range pins {
		if pin.InDraft == inDraft {
			w.attachAndClose(w.Clone(anything), pin.Target)
		}
	}
}

func standardDevices(console string) (devices []layout.Mount) {
	add := func(source, target string) {
		devices = append(devices, layout.Mount{Kind: mount.Device, Source: layout.File{Path: source}, Target: target})
	}
	for _, path := range layout.StandardDevices() {
		add(path, path)
	}
	if console != "" {
		add(console, "/dev/console") // this gives ttyname(3) an answer
	}
	return devices
}

func (w *scriptWriter) cloneOfHost(m layout.Mount) mount.Handle {
	source := w.Open(m.Source.Path)
	clone := w.Clone(source)
	w.Close(source)
	switch {
	case m.Kind == mount.Writable || m.Kind == mount.Home:
		w.RestrictAll(clone, plain)
	case m.InOwnDirectory:
		w.Freeze(clone, plain|mount.ReadOnly)
	case m.Kind != mount.Device:
		w.RestrictAll(clone, plain|mount.ReadOnly)
	}
	return clone
}

func (w *scriptWriter) attachAndClose(clone mount.Handle, target string) {
	w.Attach(clone, target)
	w.Close(clone)
}

func (w *scriptWriter) tmpfs(target, mode string) mount.Handle {
	made := w.New("tmpfs", plain, [2]string{"mode", mode})
	w.Attach(made, target)
	w.own[target] = true
	return made
}

// makeDev makes all of bwrap's --dev but the host's devices.
func (w *scriptWriter) makeDev() {
	dev := w.tmpfs("/dev", "0755")
	for _, link := range [...][2]string{
		{"fd", "/proc/self/fd"}, {"stdin", "/proc/self/fd/0"}, {"stdout", "/proc/self/fd/1"}, {"stderr", "/proc/self/fd/2"},
		{"core", "/proc/kcore"}, {"ptmx", "pts/ptmx"},
	} {
		w.Symlink(dev, link[0], link[1])
	}
	for _, dir := range [...]string{"/dev/shm", "/dev/pts", blankDir} {
		w.makeMountPoint(dir, true)
	}
	w.attachAndClose(w.New("devpts", mount.NoSetuid|mount.NoExec, [2]string{"ptmxmode", "0666"}, [2]string{"mode", "620"}), "/dev/pts")
}

// makeStandIns mounts a directory, which is read-only before any command can see it.
// A made file has an entry there that is named by its index.
func (w *scriptWriter) makeStandIns(mounts []layout.Mount, path string) {
	dir := w.New("tmpfs", plain, [2]string{"mode", "0755"})
	w.MakeIn(dir, "directory", fs.ModeDir|0o755)
	w.MakeIn(dir, "empty", 0o444)
	for i, m := range mounts {
		if m.Kind == mount.Made {
			w.Write(dir, strconv.Itoa(i), m.Perm(), m.Content)
		}
		if m.ByLink {
			w.Symlink(dir, strconv.Itoa(i)+".link", path+"/"+strconv.Itoa(i))
		}
		// No command can enter this, and find a way around a mask in a pin's clone.
		if m.Kind == mount.Pin {
			w.MakeIn(dir, "pins", fs.ModeDir)
			w.MakeIn(dir, "pins/"+strconv.Itoa(i), fs.ModeDir)
		}
	}
	w.Restrict(dir, mount.ReadOnly)
	w.attachAndClose(dir, path)
	w.standIns, w.emptyDir, w.emptyFile = path, w.Open(path+"/directory"), w.Open(path+"/empty")
}

func (w *scriptWriter) attachStandIn(index int, m layout.Mount) {
	source := w.emptyFile
	if m.Kind == mount.Made {
		name := strconv.Itoa(index)
		if m.ByLink {
			name += ".link"
		}
		source = w.Open(w.standIns + "/" + name)
		defer w.Close(source)
	} else if m.IsDir() {
		source = w.emptyDir
	}
	w.attachAndClose(w.Clone(source), m.Target)
}

// makeLink leaves out one in a lasting home, which is there already.
func (w *scriptWriter) makeLink(m layout.Mount) {
	if dir := filepath.Dir(m.Target); w.makeMountPoint(dir, true) {
		parent := w.Open(dir)
		w.Symlink(parent, filepath.Base(m.Target), m.Link)
		w.Close(parent)
	}
}

// makeMountPoint makes path and the directories on the way, if it lies in one of
// the sandbox's own, and reports whether it does.
func (w *scriptWriter) makeMountPoint(path string, isDir bool) bool {
	if own, known := w.own[path]; known {
		return own
	}
	own := w.makeMountPoint(filepath.Dir(path), true)
	if w.own[path] = own; own && isDir {
		w.Make(path, fs.ModeDir|0o755)
	} else if own {
		w.Make(path, 0o444)
	}
	return own
}
