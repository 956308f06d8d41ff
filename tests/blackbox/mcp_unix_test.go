//go:build unix

package blackbox

import (
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestCasesInMCP(t *testing.T) { h.Check(t, h.MCP{}, h.Sample(t, allCases())) }
