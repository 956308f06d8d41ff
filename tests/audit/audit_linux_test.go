package audit

import (
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"zuno/pkg/internal/run/audit"
	"zuno/pkg/internal/sys/paths"
	h "zuno/pkg/tests/internal/harness"
)

const (
	// appendArgument, then a count and a segment size, makes the test program a
	// writer. It prints a dot for each record that it has appended.
	appendArgument = "append-records"
	stateDir       = "$XDG_STATE_HOME/zuno"
	logFile        = stateDir + "/audit.jsonl"
)

func TestMain(m *testing.M) {
	if len(os.Args) != 4 || os.Args[1] != appendArgument {
		os.Exit(h.Main(m))
	}
	count, _ := strconv.Atoi(os.Args[2])
	size, _ := strconv.ParseInt(os.Args[3], 10, 64)
	l := audit.Log{Dir: paths.StateDir(), SegmentSize: size, Keep: 3, Patience: h.Patience}
	for range count {
		if err := l.Append(audit.Record{Command: []string{"echo", "a b\x1b[2J", strings.Repeat("x", rand.IntN(9000))}}); err != nil {
			log.Fatal(err)
		}
		fmt.Print(".")
	}
}

// installWriter puts this program where the world's user can run it.
func installWriter(w *h.World) {
	// Copied by another process, so that no fork here inherits it open for writing.
	self, err := os.Executable()
	w.Must(err)
	w.Env["WRITER"] = w.Path("$OUTSIDE/writer")
	w.Must(exec.Command("install", "-m", "755", self, w.Env["WRITER"]).Run())
}

func startWriter(w *h.World, count, segmentSize int) *h.Process {
	return w.Start(w.Command(w.Env["WRITER"], appendArgument, strconv.Itoa(count), strconv.Itoa(segmentSize)))
}

// verified requires a whole log, and returns how many records it has ever had.
func verified(w *h.World) int {
	w.T.Helper()
	var kept, expired int
	out := w.Run("zuno", "audit", "verify").WantCode(0).Stdout
	_, err := fmt.Sscanf(out, "ok: %d records", &kept)
	w.Must(err)
	if _, rest, found := strings.Cut(out, "; "); found {
		_, err = fmt.Sscanf(rest, "%d older", &expired)
		w.Must(err)
	}
	return kept + expired
}

func TestConcurrentWritersWithRotation(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		installWriter(w)
		var writers []*h.Process
		for range 32 {
			writers = append(writers, startWriter(w, 40, 512<<10))
		}
		for _, writer := range writers {
			verified(w)
			writer.Wait().WantCode(0)
		}
		if got := verified(w); got != 32*40 {
			t.Errorf("%d records", got)
		}
		names := w.List(stateDir)
		if len(names) != 5 {
			t.Errorf("want the key, the log and three segments, got %v", names)
		}
		for _, name := range append(names, ".") {
			info, err := os.Stat(w.Path(stateDir + "/" + name))
			if w.Must(err); info.Mode().Perm()&0o077 != 0 {
				t.Errorf("%s has mode %v", name, info.Mode())
			}
		}
	})
}

func TestKilledWritersLoseNothingThatWasAcknowledged(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		installWriter(w)
		acknowledged := 0
		for round := range 60 {
			writer := startWriter(w, 1<<20, []int{1, 1 << 20}[round%2])
			writer.Expect(".")
			time.Sleep(rand.N(2 * time.Millisecond))
			writer.Signal(syscall.SIGKILL)
			acknowledged += len(writer.Wait().Stdout)
			got := verified(w)
			if got != acknowledged && got != acknowledged+1 {
				t.Fatalf("%d records, but %d were acknowledged", got, acknowledged)
			}
			acknowledged = got
		}
	})
}

func TestFullDisk(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		installWriter(w)
		w.Mkdir(stateDir)
		result := w.Start(w.CommandOnHost(`mount -t tmpfs -o size=256k tmpfs "`+stateDir+`"`, "sh", "-ec", `
			cd "`+stateDir+`"
			write() { "$WRITER" `+appendArgument+` "$1" 0 >>"$OUTSIDE/dots"; }
			cat /dev/zero >ballast || true
			if write 1; then exit 9; fi # no room even for the key
			truncate -s 128k ballast
			if write 1000; then exit 9; fi
			zuno audit verify >/dev/null
			rm ballast
			write 3
			zuno audit verify`)).Wait().WantCode(0)
		if want := fmt.Sprintf("ok: %d records", len(w.Read("$OUTSIDE/dots"))); !strings.HasPrefix(result.Stdout, want) ||
			strings.Count(result.Stderr, "audit_unavailable") != 2 {
			t.Errorf("want %q and two refusals, got %s", want, result)
		}
	})
}

func TestListAndVerify(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Run("zuno", "audit", "list").Want(0, "")
		if verified(w) != 0 || w.Exists(stateDir) {
			t.Error("reading made a log")
		}
		installWriter(w)
		startWriter(w, 3, 0).Wait().WantCode(0)
		sound := w.Read(logFile)
		w.Run("zuno", "audit", "list", "--json").Want(0, sound)

		lines := strings.SplitAfter(sound, "\n")
		later := `{"v":2,"command":7,"surface":"\u001b[2J` + "\u009b" + `","new":{}}` + "\n"
		w.Write(logFile, lines[0]+later+"\x1b[2J\n"+lines[2])
		for _, argv := range [][]string{{"zuno", "audit", "list"}, {"zuno", "audit", "list", "--json"}} {
			result := w.Run(argv...).WantCode(0)
			result.WantWarning("audit.jsonl:3")
			if strings.Count(result.Stdout, "\n") != 3 || strings.ContainsAny(result.Stdout+result.Stderr, "\x1b\u009b") {
				t.Errorf("want three plain lines, got %s", result)
			}
		}
		if result := w.Run("zuno", "audit", "verify").WantCode(1); !strings.Contains(result.Stdout, "record 2 was edited") {
			t.Error(result)
		}
	})
}

func TestARecordNamesItsGrantsAndShellOptions(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		outside := w.Path("$OUTSIDE")
		w.Run("zuno", "run", "--write", outside, "--allow-domain", "a.test", "-e", "-c", "false; true").WantCode(1)
		record := w.Read(logFile)
		for _, want := range []string{`"-e","-c","false; true"]`, `"writableRoots":["` + outside + `"]`, `"allowedDomains":["a.test"]`} {
			if !strings.Contains(record, want) {
				t.Errorf("%s is not in %s", want, record)
			}
		}
		if verified(w) != 1 {
			t.Errorf("want one record: %s", record)
		}
	})
}
