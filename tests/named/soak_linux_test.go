package named

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	h "zuno/pkg/tests/internal/harness"
)

type usage struct{ kiB, descriptors, threads, processes int }

// measure adds up a process and its descendants.
func measure(w *h.World, pid string) usage {
	field := func(name string) (value int) {
		_, rest, _ := strings.Cut(w.Read("/proc/"+pid+"/status"), "\n"+name+":")
		_, _ = fmt.Sscan(rest, &value) // one that has just ended counts as nothing
		return value
	}
	open, _ := os.ReadDir("/proc/" + pid + "/fd")
	sum := usage{field("RssAnon"), len(open), field("Threads"), 1}
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		for child := range strings.FieldsSeq(w.Read(list)) {
			u := measure(w, child)
			sum = usage{sum.kiB + u.kiB, sum.descriptors + u.descriptors, sum.threads + u.threads, sum.processes + u.processes}
		}
	}
	return sum
}

// The number of commands is API_TEST_COMMANDS, which `make stress` sets to 100,000.
func TestSoakLeaksNothing(t *testing.T) {
	t.Parallel()
	w := h.NewWorld(t, h.OrdinaryUser())
	total, err := strconv.Atoi(cmp.Or(os.Getenv("API_TEST_COMMANDS"), "400"))
	w.Must(err)
	w.StartSandbox("dev")
	w.Env["ZUNO_IN"] = "dev"
	// Eight commands, which take each way through the holder.
	const round = `echo $0 | N=$0 zuno run sh -c 'read line; test $line = $N'
		zuno run echo $0 > "$OUTSIDE/$1" 2>&1
		zuno run --redact --explain cat < "$OUTSIDE/$1" > /dev/null
		zuno run no-such-program 2> /dev/null || test $? = 127
		ZUNO_SANDBOX_MODE=read-only zuno run true 2> /dev/null || test $? = 125
		zuno run true; zuno -c true
		script -qec 'exec zuno run true' /dev/null < /dev/null`
	run := func(count int) {
		const workers, batch = 4, 5
		for done := 0; done < count && !t.Failed(); done += 8 * workers * batch {
			var started []*h.Process
			for worker := range workers {
				started = append(started, w.Start(w.Command("sh", "-ec", `for n in $(seq $1 $2); do sh -ec "$0" $n $3; done`,
					round, strconv.Itoa(done+1), strconv.Itoa(done+batch), strconv.Itoa(worker))))
			}
			for _, process := range started {
				process.Wait().WantCode(0)
			}
		}
	}
	holder := strconv.Itoa(ps(w)[0].PID)
	settled := func() usage {
		time.Sleep(200 * time.Millisecond) // for the holder to see its last callers go
		return measure(w, holder)
	}
	run(min(total/2, 3000)) // until the heaps have reached their working size
	before := settled()
	run(total - min(total/2, 3000))
	after := settled()
	t.Logf("from %+v to %+v", before, after)
	if after.kiB > before.kiB+8192 || after.descriptors > before.descriptors+4 || after.threads > before.threads+32 || after.processes > before.processes {
		t.Error("it grew")
	}
}
