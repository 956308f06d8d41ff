//go:build unix

package client

import (
	"strings"
	"testing"

	"zuno/pkg/policy"
)

func TestAHelperWithoutThreadsIsNotBlamedOnTheInstall(t *testing.T) {
	exit := &EarlyExit{Output: "runtime: failed to create new OS thread (have 2 already; errno=11)\nfatal error: newosproc\n"}
	err := policy.AsError(HelperError("/bin/helper", exit))
	if err.Code != policy.IOError || strings.Contains(err.Detail, "fatal") || !strings.Contains(err.Hints[0], "ulimit") {
		t.Errorf("got %v, with the hints %q", err, err.Hints)
	}
}
