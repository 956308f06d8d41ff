package mcp

import (
	"context"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	h "zuno/pkg/tests/internal/harness"
)

func TestProgressFlowsThroughApprovalAndRun(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		var progress atomic.Int64
		u := newUser()
		options := u.options()
		options.ProgressNotificationHandler = func(_ context.Context, request *sdk.ProgressNotificationClientRequest) {
			if request.Params.ProgressToken == "mine" {
				progress.Store(int64(request.Params.Progress))
			}
		}
		c, ended := connect(w, options, "--permission-mode=strict"), make(chan error)
		go func() {
			_, err := c.CallTool(c.ctx, &sdk.CallToolParams{
				Meta: sdk.Meta{"progressToken": "mine"}, Name: "shell", Arguments: args{"command": ": >up; until [ -e end ]; do sleep 0.05; done"},
			})
			ended <- err
		}()
		w.Eventually("progress while the question is open", func() bool { return len(u.questions) == 1 && progress.Load() > 0 })
		u.will("accept", "yes")
		w.AwaitFiles("up")
		before := progress.Load()
		w.Eventually("progress while the command runs", func() bool { return progress.Load() > before })
		w.Write("end", "")
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
}
