//go:build !linux

package lookup

// notices are Linux's. Here every check looks at each file.
type notices struct{}

func openNotices() *notices { return nil }

func (*notices) add(*watched) {}
func (*notices) take() bool   { return true }
func (*notices) close()       {}
