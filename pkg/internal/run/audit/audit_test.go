package audit

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"zuno/pkg/internal/text/notice"
	"zuno/pkg/internal/text/redact"
	"zuno/pkg/policy"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fill(t *testing.T, l *Log, records int) *Log {
	t.Helper()
	if l.Dir == "" {
		l.Dir = t.TempDir()
		t.Cleanup(l.Close)
	}
	for range records {
		must(t, l.Append(Record{Command: []string{"make", "test"}}))
	}
	return l
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

func wantWhole(t *testing.T, l *Log, written uint64) Report {
	t.Helper()
	report, err := l.Verify()
	if err != nil || report.Fault != nil || report.Records+report.Expired != written {
		t.Fatalf("got %+v, %v; want %d sound records", report, err, written)
	}
	return report
}

func wantFault(t *testing.T, l *Log, damage Damage, record uint64) {
	t.Helper()
	report, err := l.Verify()
	if err != nil || report.Fault == nil || report.Fault.Damage != damage || report.Fault.Record != record {
		t.Fatalf("got %v, %v; want %v", report.Fault, err, &Fault{Damage: damage, Record: record})
	}
}

func TestDamageIsNamedAndLaterAppendsDoNotHideIt(t *testing.T) {
	for name, c := range map[string]struct {
		change       func(lines []string) []string
		record       uint64
		damage, then Damage
	}{
		"edit":      {func(l []string) []string { l[2] = strings.Replace(l[2], "make", "makes", 1); return l }, 3, Edited, Edited},
		"remove":    {func(l []string) []string { return slices.Delete(l, 1, 2) }, 2, Removed, Removed},
		"behead":    {func(l []string) []string { return l[1:] }, 1, Removed, Removed},
		"swap":      {func(l []string) []string { l[1], l[3] = l[3], l[1]; return l }, 2, Reordered, Reordered},
		"repeat":    {func(l []string) []string { return append(l, l[0]) }, 6, Reordered, Reordered},
		"cut":       {func(l []string) []string { return l[:3] }, 4, CutShort, Removed},
		"cut a bit": {func(l []string) []string { l[4] = l[4][:50]; return l }, 5, CutShort, Edited},
		"empty":     {func([]string) []string { return nil }, 1, CutShort, Removed},
	} {
		t.Run(name, func(t *testing.T) {
			l := fill(t, &Log{}, 5)
			write(t, l.path(logName), strings.Join(c.change(slices.Collect(strings.Lines(read(t, l.path(logName))))), ""))
			wantFault(t, l, c.damage, c.record)
			wantFault(t, fill(t, l, 2), c.then, c.record)
		})
	}
}

func TestEveryByteIsCovered(t *testing.T) {
	l := fill(t, &Log{}, 1)
	sound := []byte(read(t, l.path(logName)))
	for i := range sound {
		changed := slices.Clone(sound)
		changed[i] ^= 0x20
		if _, ok := l.signer.check(changed); ok {
			t.Fatalf("a change to byte %d passed", i)
		}
	}
}

func TestDeletedFiles(t *testing.T) {
	for name, want := range map[string]Fault{
		logName: {Damage: CutShort, Record: 10}, keyName: {Damage: KeyLost},
		archiveName(7): {Damage: Removed, Record: 7}, archiveName(8): {Damage: Removed, Record: 8},
	} {
		l := fill(t, &Log{SegmentSize: 1, Keep: 3}, 10)
		if report := wantWhole(t, l, 10); report.Expired != 6 {
			t.Fatalf("%+v", report)
		}
		l.Close() // Windows may keep the name of a deleted file while it is open
		must(t, os.Remove(l.path(name)))
		wantFault(t, l, want.Damage, want.Record)
	}
}

func TestCrashAtAnyPointOfAnAppend(t *testing.T) {
	l := fill(t, &Log{}, 2)
	key, before := read(t, l.path(keyName)), len(read(t, l.path(logName)))
	after := read(t, fill(t, l, 1).path(logName))
	for _, size := range []int{before, before + 1, before + 200, len(after) - 1, len(after)} {
		write(t, l.path(keyName), key)
		write(t, l.path(logName), after[:size])
		whole := uint64(strings.Count(after[:size], "\n"))
		wantWhole(t, l, whole)
		wantWhole(t, fill(t, l, 1), whole+1)
	}
}

func TestCrashInARotation(t *testing.T) {
	l := fill(t, &Log{}, 3)
	must(t, os.Rename(l.path(logName), l.path(archiveName(1))))
	wantWhole(t, l, 3)
	l.SegmentSize = 1
	wantWhole(t, fill(t, l, 3), 6)
}

func TestGoroutinesShareLogs(t *testing.T) {
	dir := t.TempDir() + "/new"
	var writers sync.WaitGroup
	for range 3 {
		l := &Log{Dir: dir, SegmentSize: 64 << 10, Patience: time.Minute}
		t.Cleanup(l.Close)
		for range 3 {
			writers.Go(func() { fill(t, l, 50) })
		}
	}
	writers.Wait()
	wantWhole(t, &Log{Dir: dir}, 450)
}

func TestAHeldLockIsGivenUpOn(t *testing.T) {
	holder := fill(t, &Log{}, 1)
	must(t, lock(holder.key, exclusive, time.Now()))
	l := &Log{Dir: holder.Dir, Patience: 10 * time.Millisecond}
	defer l.Close()
	if err := policy.AsError(l.AppendDurably(Record{})); err == nil || err.Code != policy.AuditUnavailable {
		t.Fatalf("got %v", err)
	}
	unlock(holder.key)
	must(t, l.AppendDurably(Record{}))
	wantWhole(t, l, 2)
}

func TestLaterVersionsStayInTheChain(t *testing.T) {
	l := fill(t, &Log{}, 1)
	must(t, l.locked(func(h head, size int64) error { return l.append([]byte(`{"v":9,"command":{"seq":7}`), h, size) }, nil))
	wantWhole(t, fill(t, l, 1), 3)
}

// The fixture is never regenerated: it stands for the logs that users have.
func TestVersion1StillVerifiesAndGrows(t *testing.T) {
	l := fill(t, &Log{}, 0)
	must(t, os.CopyFS(l.Dir, os.DirFS("testdata/v1")))
	wantWhole(t, l, 3)
	wantWhole(t, fill(t, l, 1), 4)
}

type decoded struct {
	Command   []string
	Detail    string
	Truncated bool
}

func decode(t *testing.T, r Record) (d decoded) {
	t.Helper()
	line := append(r.encode(), '}')
	must(t, json.Unmarshal(line, &d))
	if len(line) > 2*maxCommand || notice.JSON(string(line)) != string(line) {
		t.Fatalf("too long, or not plain: %.300q", line)
	}
	return d
}

func TestSecretsAreRedactedBeforeTheCut(t *testing.T) {
	key := strings.Repeat("a1B2", 10)
	got := decode(t, Record{
		Command:  []string{"aws_secret_access_key", key, strings.Repeat(" ", maxCommand-70) + "ghp" + "_" + key + key, "x"},
		Denial:   policy.Errorf(policy.PermissionDenied, "no open sesame"),
		Redactor: redact.New([]string{"open sesame"}),
	})
	if !got.Truncated || strings.Contains(strings.Join(got.Command, ""), "a1B2") || got.Detail != "no "+redact.Marker {
		t.Errorf("got %v, %q, %q", got.Truncated, got.Detail, strings.Fields(strings.Join(got.Command, " ")))
	}
}

func FuzzTextStaysText(f *testing.F) {
	for _, seed := range []string{"", "a\"b\\\n\x1b[2J\x7f\u009b\u202e", "\xff\xc3é😀\U000e0001", strings.Repeat("\x01", maxCommand)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got := decode(t, Record{Command: []string{text}})
		if want := string([]rune(redact.New(nil).String(text))); !got.Truncated && strings.Join(got.Command, "\x00") != want {
			t.Errorf("got %q, want %q", got.Command, want)
		}
	})
}

func TestGrantsAreRedactedAndBounded(t *testing.T) {
	l := fill(t, new(Log), 1)
	p := policy.Policy{
		Network: policy.NetworkLoopback, WritableRoots: []string{"/srv/hunter2hunter2"},
		HiddenPaths: slices.Repeat([]string{"/a/path"}, 100_000), AllowedDomains: []string{"a.test"},
	}
	must(t, l.Append(Record{Grants: p.Grants(), Redactor: redact.New([]string{"hunter2hunter2"})}))
	wantWhole(t, l, 2)
	plain, line, _ := strings.Cut(read(t, l.path(logName)), "\n")
	var record struct {
		Grants    map[string][]string
		Truncated bool
	}
	must(t, json.Unmarshal([]byte(line), &record))
	if strings.Contains(plain, "grants") || len(line) > 2*maxField || !record.Truncated || len(record.Grants) != 3 ||
		!slices.Equal(record.Grants["writableRoots"], []string{"/srv/" + redact.Marker}) || !slices.Equal(record.Grants["allowedDomains"], p.AllowedDomains) {
		t.Errorf("got %s\n%s", plain, line)
	}
}
