//go:build unix

package blackbox

import (
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestCasesInZunoServe(t *testing.T) { h.Check(t, h.ZunoServe{}, h.Sample(t, allCases())) }
