//go:build servers

package sockets

import (
	"os"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

// `make test-servers` installs PostgreSQL, and puts tsx in the directory $ZUNO_TEST_SERVERS.
func TestServersStartedInside(t *testing.T) {
	t.Run("tsx", func(t *testing.T) {
		h.Each(t, func(_ *testing.T, w *h.World) {
			w.Must(os.CopyFS(w.Path("node_modules"), os.DirFS(os.Getenv("ZUNO_TEST_SERVERS")+"/node_modules")))
			w.Write("a.ts", "const n: number = 42; console.log(n)\n")
			run(w, brokered, "", "node node_modules/tsx/dist/cli.mjs a.ts").Want(0, "42\n")
		})
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		h.NeedRoot(t)
		w := h.NewWorld(t, h.User{Name: "nobody", UID: 65534, GID: 65534}) // it wants an account, and not root's
		run(w, brokered, "", `set -e; PATH=$(ls -d /usr/lib/postgresql/*/bin | tail -1):$PATH
			initdb --no-sync -A trust data > /dev/null
			pg_ctl -s -D data -l log -o "-k $PWD -h ''" start
			psql -h "$PWD" -Atc 'select 42' postgres`).Want(0, "42\n")
	})
}
