package api

import (
	"errors"
	"testing"

	"zuno/pkg/policy"
	"zuno/pkg/sandbox"
)

func TestADraftKeepsCommandsAndFilesFromTheWorkspace(t *testing.T) {
	inWorld(t, func() {
		p := policy.Policy{Draft: "d"}
		files, err := sandbox.Look(p)
		if err != nil {
			t.Fatal(err)
		}
		file, err := files.File("f")
		if err = errors.Join(err, file.Replace([]byte("one\n"))); err != nil {
			t.Fatal(err)
		}
		open(t, p).sh("echo two >>f")
		if text, err := file.Read(); string(text) != "one\ntwo\n" || onHost(t, "ls") != "" {
			t.Errorf("read %q, %v, and the workspace has %q", text, err, onHost(t, "ls"))
		}
		if _, err := sandbox.Open(p); err == nil || policy.AsError(err).Code != policy.UnsupportedPolicy {
			t.Errorf("a second sandbox got %v", err)
		}
	})
}
