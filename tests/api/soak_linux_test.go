package api

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"zuno/pkg/policy"
	"zuno/pkg/sandbox"
)

func children(pid int) (pids []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for _, field := range strings.Fields(string(text)) {
			child, _ := strconv.Atoi(field)
			pids = append(pids, child)
		}
	}
	return pids
}

// supervisor is the PID 1 of this process's only sandbox.
func supervisor(t *testing.T) int {
	for _, launcher := range children(os.Getpid()) {
		if name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", launcher)); string(name) == "bwrap\n" {
			return children(launcher)[0]
		}
	}
	t.Fatal("no sandbox is open")
	return 0
}

func status(pid int, field string) int {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(text), "\n"+field+":")
	value, _ := strconv.Atoi(strings.Fields(rest)[0])
	return value
}

type usage struct{ heapKiB, descriptors, supervisorKiB, supervisorSlots, processes int }

func measure(t *testing.T) usage {
	runtime.GC()
	runtime.GC() // the first only retires the buffers that io.Copy pools
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	open, _ := os.ReadDir("/proc/self/fd")
	pid := supervisor(t)
	return usage{int(memory.HeapAlloc >> 10), len(open), status(pid, "RssAnon"), status(pid, "FDSize"), len(children(pid))}
}

// The number of commands is API_TEST_COMMANDS, which `make stress` sets to 100,000.
func TestManyCommandsAtOnceLeaveNothingBehind(t *testing.T) {
	inWorld(t, func() {
		total, err := strconv.Atoi(cmp.Or(os.Getenv("API_TEST_COMMANDS"), "4000"))
		if err != nil {
			t.Fatal(err)
		}
		w := open(t, policy.Policy{})
		runAll := func(count int) {
			var next atomic.Int64
			var workers sync.WaitGroup
			for range 64 {
				workers.Go(func() {
					for n := next.Add(1); n <= int64(count) && !t.Failed(); n = next.Add(1) {
						var stdout, stderr strings.Builder
						id := strconv.FormatInt(n, 10)
						result, err := w.Run(context.Background(), sandbox.Command{
							Args: []string{"sh", "-c", `read line; echo "$line"; echo "$ID" >&2; exit $(($0 % 100))`, id},
							Env:  []string{"ID=" + id}, Stdin: strings.NewReader(id + "\n"), Stdout: &stdout, Stderr: &stderr,
						})
						if err != nil || stdout.String() != id+"\n" || stderr.String() != id+"\n" || result.ExitCode != int(n%100) || len(result.Warnings) > 0 {
							t.Errorf("command %s: %q, %q, %+v, %v", id, &stdout, &stderr, result, err)
						}
					}
				})
			}
			workers.Wait()
		}
		runAll(3000) // until the supervisor's heap has reached its working size
		before := measure(t)
		runAll(total - 3000)
		after := measure(t)
		if after.heapKiB > before.heapKiB+256 || after.descriptors > before.descriptors+2 || after.supervisorKiB > before.supervisorKiB+4096 ||
			after.supervisorSlots > before.supervisorSlots || after.processes > 0 {
			t.Errorf("grew from %+v to %+v", before, after)
		}
	})
}
