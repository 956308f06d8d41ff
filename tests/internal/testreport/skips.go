package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
)

const listPath = ".ci/expected-skips"

// fullLandlockABI is the first that has everything the tests ask of a kernel.
const fullLandlockABI = 9

// hostConditions asks the kernel and not Zuno, whose report the skips rest on.
func hostConditions() []string {
	conditions := []string{"always"}
	if os.Geteuid() != 0 {
		conditions = append(conditions, "non-root")
	}
	if landlockABI() < fullLandlockABI {
		conditions = append(conditions, "old-kernel")
	}
	return conditions
}

type expectedSkip struct {
	test   *regexp.Regexp
	reason string
}

// parseSkips returns the entries of the list that hold under the conditions.
func parseSkips(list string, conditions []string) (expected []expectedSkip, err error) {
	for line := range strings.Lines(list) {
		fields := strings.Fields(line)
		if len(fields) == 0 || strings.HasPrefix(line, "#") {
			continue
		}
		if len(fields) < 3 {
			return nil, fmt.Errorf("%s: %q needs a condition, a test and a reason", listPath, line)
		}
		test, err := regexp.Compile("^(?:" + fields[1] + ")$")
		if err != nil {
			return nil, fmt.Errorf("%s: %w", listPath, err)
		}
		if slices.Contains(conditions, fields[0]) {
			expected = append(expected, expectedSkip{test, strings.Join(fields[2:], " ")})
		}
	}
	return expected, nil
}

func isExpected(expected []expectedSkip, test, output string) bool {
	return slices.ContainsFunc(expected, func(e expectedSkip) bool {
		return e.test.MatchString(test) && strings.Contains(output, e.reason)
	})
}
