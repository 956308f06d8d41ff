package poller

import (
	"errors"
	"os"
	"testing"
)

func TestOnlyAFileThatThePollerTookPasses(t *testing.T) {
	readEnd, writeEnd, err := Pipe()
	if err != nil {
		t.Fatal(err)
	}
	refused, err := os.Open(os.DevNull) // epoll does not take it
	if err != nil {
		t.Fatal(err)
	}
	if Check(refused, readEnd, writeEnd) == nil || !errors.Is(writeEnd.Close(), os.ErrClosed) {
		t.Error("want an error, and every file closed")
	}
}
