package gitview

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// patchedBy lists the files that a call of am or apply would write.
func (r *repository) patchedBy(c call) (names []string, err error) {
	a := c.parse()
	if !c.is("am apply") || a.has("--cached --check --stat --numstat --summary --continue --resolved -r --skip --abort --quit --retry --show-current-patch --rebasing") {
		return nil, nil
	}
	input, patches := "", slices.Concat(a.operands, a.paths)
	if len(patches) == 0 || slices.Contains(patches, "-") {
		if input, err = peekAtInput(); err != nil {
			return nil, err
		}
	}
	out, _ := r.git(r.dir, "", input, slices.Concat([]string{"apply", "--numstat", "-z", "--"}, patches)...) // if this fails, so will the call
	for _, line := range items(out) {
		fields := strings.SplitN(line, "\t", 3)
		names = append(names, fields[len(fields)-1])
	}
	return names, nil
}

// peekAtInput reads stdin to its end, and puts a copy in its place for the real git.
func peekAtInput() (string, error) {
	if _, err := unix.IoctlGetTermios(0, unix.TCGETS); err == nil {
		return "", nil
	}
	fd, err := unix.MemfdCreate("patch", unix.MFD_CLOEXEC)
	if err != nil {
		return "", os.NewSyscallError("keep the patch", err)
	}
	kept := os.NewFile(uintptr(fd), "patch")
	defer kept.Close()
	text, readErr := io.ReadAll(os.Stdin)
	_, err = kept.WriteAt(text, 0)
	return string(text), errors.Join(readErr, err, unix.Dup3(fd, 0, 0))
}
