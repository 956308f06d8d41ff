//go:build !linux

package draft

import "io/fs"

// Find finds nothing, since no draft can be made here.
func (Place) Find(string) (info fs.FileInfo, own bool) { return nil, false }
