package bwrap

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"strconv"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/mount"
)

// Add makes more mounts in a sandbox that is running. It takes only the kinds that
// restrict: Hidden, Made, Protected and Pin. Their targets must exist there.
func (p *Pending) Add(mounts []layout.Mount) error {
	if p.refused != nil {
		return p.refused
	}
	ns, err := mount.OpenNamespace(p.launch.InitPID, p.namespace)
	if err != nil {
		return err
	}
	defer ns.Close()
	if err = addScript(mounts, (*mount.Script).CloneAlone).Run(ns); errors.Is(err, unix.EINVAL) {
		err = addScript(mounts, (*mount.Script).Clone).Run(ns) // the host has a mount below a pin
	}
	return err
}

// Root is where this process can read the running sandbox's files.
func (p *Pending) Root() string { return "/proc/" + strconv.Itoa(p.launch.InitPID) + "/root" }

func addScript(mounts []layout.Mount, cloneOfPin func(*mount.Script, mount.Handle) mount.Handle) *mount.Script {
	w := scriptWriter{Script: mount.NewScript(len(mounts) + 4)}
	standIns := blankDir + "-" + strconv.FormatUint(rand.Uint64(), 36) // commands can make names in /dev
	w.Make(standIns, fs.ModeDir|0o755)
	w.makeStandIns(mounts, standIns)
	for i, m := range mounts {
		if m.Swaps {
			w.Detach(m.Target)
		}
		if m.Kind == mount.Protected {
			w.attachAndClose(w.cloneOfHost(m), m.Target)
		} else if m.Kind != mount.Pin {
			w.attachStandIn(i, m)
		}
	}
	// A directory cannot be renamed if it is a mount point anywhere in the namespace.
	for i, m := range mounts {
		if place := standIns + "/pins/" + strconv.Itoa(i); m.Kind == mount.Pin {
			dir := w.Open(m.Target)
			w.attachAndClose(cloneOfPin(w.Script, dir), place)
			w.Close(dir)
			w.attachAndClose(w.Clone(w.emptyDir), place)
		}
	}
	return w.Script
}
