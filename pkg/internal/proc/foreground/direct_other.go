//go:build unix && !(linux && (amd64 || arm64))

package foreground

import "os"

// direct is always nil here: package signal catches everything.
type direct struct{ pipe int }

func catchDirectly([]os.Signal) *direct  { return nil }
func (*direct) take(chan<- os.Signal)    {}
func (*direct) forward(chan<- os.Signal) {}
func (*direct) release()                 {}
