package main

import (
	"os"
	"strings"
	"testing"
)

// sampleVariable makes this program play a suite that ends in the way that it names.
const sampleVariable = "TESTREPORT_SAMPLE"

func playSample(t *testing.T, sample string) {
	switch t.Log("chatter"); sample {
	case "fail":
		t.Error("the cause")
	case "skip":
		t.Run("part", func(t *testing.T) { t.Skip("there is no teapot") })
	case "crash":
		t.Log("the cause")
		os.Exit(3)
	}
}

func TestReport(t *testing.T) {
	if sample := os.Getenv(sampleVariable); sample != "" {
		playSample(t, sample)
		return
	}
	const unexpected = "TestReport/part skipped, which"
	for name, c := range map[string]struct {
		sample, list string
		want         counts
		prints       string
	}{
		"a pass":            {"pass", "", counts{1, 0, 0}, "ok  \tsample"},
		"a failure":         {"fail", "", counts{0, 2, 0}, "the cause"},
		"a crash":           {"crash", "", counts{0, 1, 0}, "the cause"},
		"a listed skip":     {"skip", "# Why.\n\nhere Test.*/part no teapot", counts{1, 0, 1}, "ok  \tsample"},
		"an unlisted skip":  {"skip", "", counts{1, 1, 0}, unexpected},
		"another condition": {"skip", "elsewhere TestReport/part no teapot", counts{1, 1, 0}, unexpected},
		"another test":      {"skip", "here TestReport no teapot", counts{1, 1, 0}, unexpected},
		"another reason":    {"skip", "here TestReport/part no kettle", counts{1, 1, 0}, unexpected},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(sampleVariable, c.sample)
			expected, err := parseSkips(c.list, []string{"here"})
			if err != nil {
				t.Fatal(err)
			}
			var out strings.Builder
			got, err := run(&out, expected, []string{"go", "tool", "test2json", "-p", "sample", os.Args[0], "-test.v=test2json", "-test.run=^TestReport$"})
			if got != c.want || (err != nil) != (c.want.failed > 0) || !strings.Contains(out.String(), c.prints) {
				t.Errorf("want %v and %q; got %v, the error %v and:\n%s", c.want, c.prints, got, err, &out)
			}
			if c.want.failed == 0 && strings.Contains(out.String(), "chatter") {
				t.Errorf("the output of a test that passed is shown:\n%s", &out)
			}
		})
	}
}

func TestARunMustPassATestAndEndWell(t *testing.T) {
	for _, script := range []string{"true", `echo '{"Action":"pass","Test":"TestIt"}'; exit 1`} {
		if _, err := run(&strings.Builder{}, nil, []string{"sh", "-c", script}); err == nil {
			t.Errorf("%s was accepted", script)
		}
	}
}

func TestAFaultyEntryIsRefusedUnderAnyCondition(t *testing.T) {
	for _, list := range []string{"elsewhere TestIt", "elsewhere Test( a reason"} {
		if _, err := parseSkips(list, nil); err == nil {
			t.Errorf("%q was accepted", list)
		}
	}
}
