package box

import (
	"zuno/pkg/internal/confine/bwrap"
	"zuno/pkg/internal/proc/client"
)

// mountEarly lets PID 1 set itself up while the caller does its own last work.
func (in *instance) mountEarly() {
	if pending, mounts := in.launcher.(*bwrap.Pending); mounts && !in.mounted {
		in.mounted, in.mountErr = true, in.mount(pending)
	}
}

func (in *instance) mount(pending *bwrap.Pending) error {
	if in.layout.Draft != nil {
		if err := in.holdDraft(pending); err != nil {
			return err
		}
	}
	if err := pending.Mount(in.tripwires.prepare); err != nil {
		return err
	}
	if in.draft != nil {
		in.draft.top, in.draft.topErr = pending.OpenDraft()
	}
	pending.SetUp()
	in.tripwires.prepare()
	return nil
}

// finishLaunch waits for the sandbox.
func (in *instance) finishLaunch() (supervisor client.Supervisor, err error) {
	in.mountEarly()
	if err = in.mountErr; err == nil {
		supervisor, err = in.launcher.Finish()
	}
	d := in.draft
	if d == nil {
		return supervisor, err
	}
	defer in.unlockSlot()
	if err == nil && d.topErr != nil {
		supervisor.Close()
		err = d.topErr
	}
	if err == nil {
		d.slot.mounted, d.sandbox = d, supervisor
		return supervisor, nil
	}
	_ = d.top.Close() // it only names a place, if there is one
	if d.IsNew {
		_ = d.Drop() // it is empty
	}
	d.Close()
	in.draft = nil
	return nil, err
}
