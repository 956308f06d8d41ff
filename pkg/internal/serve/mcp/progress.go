package mcp

import (
	"sync"
	"time"

	"zuno/pkg/internal/serve/jsonrpc"
)

// progressInterval is well below any client's timeout.
const progressInterval = time.Second

type progressParams struct {
	Token jsonrpc.ID `json:"progressToken"`
	// Progress only has to grow. It counts the intervals that have passed.
	Progress int `json:"progress"`
}

// reportProgress tells a client that asked that its call is still running, or
// waiting for approval, so that it does not give up. Nothing is sent once stop
// has returned.
func (s *server) reportProgress(token jsonrpc.ID) (stop func()) {
	if text, _ := token.MarshalJSON(); len(text) == 0 || string(text) == "null" {
		return func() {}
	}
	done, ticker := make(chan struct{}), time.NewTicker(progressInterval)
	var reporter sync.WaitGroup
	reporter.Go(func() {
		for count := 1; ; count++ {
			select {
			case <-done:
				return
			case <-ticker.C:
				_ = jsonrpc.Notify(s.peer, methodProgress, progressParams{token, count}) // it fails only if the client has gone
			}
		}
	})
	return func() {
		ticker.Stop()
		close(done)
		reporter.Wait()
	}
}
