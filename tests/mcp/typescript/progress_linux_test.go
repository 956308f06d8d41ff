//go:build typescript

// Package typescript tests zuno mcp with the protocol's TypeScript SDK, which
// `make test-mcp-typescript` installs.
package typescript

import (
	"os"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestMain(m *testing.M) { os.Exit(h.Main(m)) }

func TestProgressKeepsACallAlive(t *testing.T) {
	w := h.NewWorld(t, h.User{UID: os.Getuid(), GID: os.Getgid()})
	client, err := os.ReadFile("testdata/client.mjs")
	w.Must(err)
	w.Write("client.mjs", string(client))
	w.Must(os.Symlink(os.Getenv("NODE_MODULES"), w.Path("node_modules")))
	// The last call is the control: it asks for no progress, and times out.
	w.Run("node", "client.mjs").Want(0, "slept, approved, error -32001\n")
}
