package tripwire

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"zuno/pkg/internal/sys/dirlock"
	"zuno/pkg/internal/sys/paths"
)

// A command could make a protected name just while another sandbox is laid out, and remove it
// before its own check. That sandbox would then put the link back, or let the file be replaced. So
// sandboxes tell each other where they can write and what they found, on a board that no command can
// open. What none vouches for, where one can write, is trusted only while it stays the same file.

// maxVouched keeps a start's time linear, since the kernel searches all locks for each. Others doubt the rest.
const maxVouched = 500

// Arm comes before a command is released.
func (w *Watch) Arm() {
	if !w.joined && w.CanTrip() {
		if w.joined, w.board = true, dirlock.OpenBoard(w.store); w.board == nil { // the user has no caches
			w.board = dirlock.OpenBoard(paths.StateDir())
		}
		w.join()
	}
	w.eachRoot(w.board.Post)
}

// Disarm comes after the last check.
func (w *Watch) Disarm() { w.eachRoot(w.board.Withdraw) }

// eachRoot counts a granted repository as one, since other sandboxes of the workspace cannot write there.
func (w *Watch) eachRoot(act func(string)) {
	if w.granted != "" {
		act(w.granted)
	}
	for path, writable := range w.writable {
		if writable && path != w.store {
			act(path)
		}
	}
}

// Close ends w's part in that.
func (w *Watch) Close() {
	w.board.Close()
	w.board = nil
}

// join looks at each path again, since a sandbox that has ended may have made it for a moment.
func (w *Watch) join() {
	inUse, room := map[string]bool{}, maxVouched
	w.eachRoot(func(root string) { inUse[root] = w.board.Has(root) })
	judge := func(found entry, text string) {
		root, _ := w.mountOver(filepath.Dir(found.path))
		if w.granted != "" && paths.Within(found.path, w.granted) {
			root = w.granted
		}
		if inUse[root] && !w.board.Has(text) {
			w.doubts = append(w.doubts, found)
		} else if room--; room >= 0 {
			w.board.Post(text)
		}
	}
	for _, path := range w.lifted {
		w.board.Post(path + "\x00") // the user lets commands write it
	}
	for _, cover := range w.covers {
		switch {
		case !w.isWritable(filepath.Dir(cover.path)):
		case isGone(cover.path):
			w.distrust(cover.path)
		default:
			judge(cover, cover.path+"\x00")
		}
	}
	for _, link := range w.links {
		found := coverOf(look(link.path))
		if target, _ := os.Readlink(link.path); target != link.target {
			w.distrust(link.path)
		} else {
			judge(found, link.path+"\x00"+target)
		}
	}
}

// settleDoubts stops trusting what nobody vouched for, once it has gone or been replaced.
func (in *inspection) settleDoubts() {
	in.doubts = slices.DeleteFunc(in.doubts, func(doubt entry) bool {
		now := look(doubt.path)
		// No mount keeps a link from being moved away and back.
		if now.Info != nil && doubt.isStill(now) && (now.Info.Mode()&fs.ModeSymlink == 0 || now.ChangeTime() == doubt.changeTime()) {
			return false
		}
		if i := slices.IndexFunc(in.links, func(link entry) bool { return link.path == doubt.path && link.present }); i >= 0 {
			in.reports = append(in.reports, "the link "+doubt.path+" to "+in.links[i].target+" changed while a command ran, and was not put back, since another command may have made it")
		}
		in.distrust(doubt.path)
		return true
	})
}
