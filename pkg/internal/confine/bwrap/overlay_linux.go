package bwrap

import (
	"errors"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/confine/draft"
	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/policy"
)

const overlayType = "overlay"

// newOverlay must come while the host's files are writable. Its options name no
// path of the user's, which the kernel would cut at a comma, a colon or 256 bytes.
func (w *scriptWriter) newOverlay(workspace, draftDir string) mount.Handle {
	const lower = "/dev" // the sandbox's own will cover it
	w.Enter(draftDir)
	w.attachAndClose(w.CloneAlone(w.Open(workspace)), lower)
	return w.New(overlayType, plain, [2]string{"lowerdir", lower}, [2]string{"upperdir", draft.UpperDir}, [2]string{"workdir", draft.WorkDir},
		[2]string{"userxattr"}, [2]string{"index", "off"})
}

// attachOverlay mounts the first of the mounts, and takes the clones of it that the later ones need.
func (w *scriptWriter) attachOverlay(mounts []layout.Mount, clones []mount.Handle, pins []layout.Mount) {
	top := mounts[0]
	w.Attach(clones[0], top.Target)
	w.own[top.Target] = false
	for i, m := range mounts {
		if m.InDraft && i > 0 {
			clones[i] = w.cloneOfHost(m)
		}
	}
	if slices.ContainsFunc(pins, func(pin layout.Mount) bool { return pin.InDraft }) {
		cover := w.cloneOfHost(top)
		w.pin(pins, true)
		w.attachAndClose(cover, top.Target)
	} else if top.Kind != mount.Writable {
		w.Restrict(clones[0], mount.ReadOnly)
	}
}

func draftDirOf(l *layout.Layout) string {
	if l.Draft == nil {
		return ""
	}
	return lookup.Follow(l.Draft.Dir).Path
}

// refuseDraft says why there is no overlay. Only the join can make one.
func (p *Pending) refuseDraft(l *layout.Layout, refused *joinRefused) error {
	refuse := func(why string) *policy.Error {
		return policy.Errorf(policy.UnsupportedPolicy, "cannot mount the draft %s: %s", l.Draft.Name, why)
	}
	switch step, _ := errors.AsType[*mount.Error](refused.cause); {
	case step != nil && step.Path == l.Workspace.Path && errors.Is(step, unix.EINVAL):
		return refuse("something is mounted in the workspace" + mountBelow(step.Path)).Hint("unmount it, or name a directory without one: --workspace DIR")
	case step != nil && step.Path == overlayType && errors.Is(step, unix.EINVAL):
		return refuse("the kernel will not lay " + l.Draft.Dir + " over the workspace").Hint(draft.StateHint)
	}
	if err := probe(p.launcher, p.network); err != nil {
		return err
	}
	return refuse(refused.Error()).Hint("drafts need Linux 5.12 with overlayfs, and a container that allows setns and mounts")
}

func mountBelow(dir string) string {
	table, _ := os.ReadFile("/proc/self/mounts") // it only improves a message
	unescape := strings.NewReplacer(`\040`, " ", `\134`, `\`)
	for line := range strings.Lines(string(table)) {
		if fields := strings.Fields(line); len(fields) > 1 && strings.HasPrefix(unescape.Replace(fields[1]), dir+"/") {
			return ", at " + unescape.Replace(fields[1])
		}
	}
	return ""
}

// OpenDraft opens the workspace as commands see it. Call it between Mount and Finish,
// when none has run and PID 1 is not yet closed to the outside.
func (p *Pending) OpenDraft() (*os.File, error) {
	return os.OpenFile(p.Root()+p.layout.Workspace.Path, unix.O_PATH|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
}

// RefreshDraft shows the workspace as it is now. An overlay keeps to the files that it first
// found, so a command would change a copy of one that the user has since saved anew.
func (p *Pending) RefreshDraft() error {
	ns, err := mount.OpenNamespace(p.launch.InitPID, p.namespace)
	if err != nil {
		return err
	}
	defer ns.Close()
	script := mount.NewScript(1)
	script.Refresh(p.layout.Workspace.Path)
	return script.Run(ns)
}

// HoldLock has PID 1 keep a draft's lock open, so that it outlasts a killed Zuno.
func (p *Pending) HoldLock(lock *os.File) { p.lock = []int{int(lock.Fd())} }
