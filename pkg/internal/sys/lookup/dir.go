package lookup

import "time"

// Find returns why d has no entry at a relative path, or nil.
func (d Dir) Find(path string) error {
	_, err := d.stampAt(path)
	return err
}

// Fingerprint differs for another file, and after any change to this one. It is 0 if a
// change after now could go unnoticed.
func (d Dir) Fingerprint(name string, now time.Time) uint64 {
	s, err := d.stampAt(name)
	if s = s.settledBy(now); err != nil || s.changed <= 0 {
		return 0
	}
	const spread = 0x9e3779b97f4a7c15 // odd, so no two inodes give one product
	return s.inode*spread + uint64(s.changed)
}
