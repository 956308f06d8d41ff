package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

// testID names a test, or with no Test, a package.
type testID struct{ Package, Test string }

// event is a line of `go test -json`.
type event struct {
	testID
	Action, Output string
	Elapsed        float64
}

// counts includes subtests. An unexpected skip counts as failed, and so does a package that fails.
type counts struct{ passed, failed, skipped int }

func (c counts) String() string {
	return fmt.Sprintf("%d passed, %d failed, %d skipped", c.passed, c.failed, c.skipped)
}

type report struct {
	counts
	out      io.Writer
	expected []expectedSkip
	output   map[testID][]byte // of what has yet to end
}

func (r *report) read(events io.Reader) error {
	for lines := bufio.NewReader(events); ; {
		line, err := lines.ReadBytes('\n')
		var e event
		if json.Unmarshal(line, &e) == nil {
			r.add(e)
		} else {
			r.printf("%s", line)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (r *report) add(e event) {
	switch e.Action {
	case "build-output":
		r.printf("%s", e.Output)
	case "output":
		if !strings.HasPrefix(e.Output, "=== ") {
			r.output[e.testID] = append(r.output[e.testID], e.Output...)
		}
	case "pass", "fail", "skip":
		output := string(r.output[e.testID])
		delete(r.output, e.testID)
		if e.Test == "" {
			r.endPackage(e, output)
		} else {
			r.endTest(e, output)
		}
	}
}

func (r *report) endTest(e event, output string) {
	switch {
	case e.Action == "pass":
		r.passed++
	case e.Action == "fail":
		r.failed++
		r.printf("%s", output)
	case isExpected(r.expected, e.Test, output):
		r.skipped++
	default:
		r.failed++
		r.printf("%sFAIL\t%s: %s skipped, which %s does not expect here\n", output, e.Package, e.Test, listPath)
	}
}

// endPackage is silent about a package that has no tests, which Go calls skipped.
func (r *report) endPackage(e event, output string) {
	switch e.Action {
	case "pass":
		r.printf("ok  \t%s\t%.1fs\n", e.Package, e.Elapsed)
	case "fail":
		// After a crash or a timeout, the cause is in the output of a test that never ended.
		for id, unfinished := range r.output {
			if id.Package == e.Package {
				r.printf("%s", unfinished)
				delete(r.output, id)
			}
		}
		r.failed++
		r.printf("%s", output)
	}
}

func (r *report) printf(format string, args ...any) { _, _ = fmt.Fprintf(r.out, format, args...) }
