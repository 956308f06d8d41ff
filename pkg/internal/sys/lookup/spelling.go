package lookup

import (
	"encoding/binary"
	"path/filepath"
	"strings"
)

// On macOS one file has many spellings: names ignore case and Unicode form, and
// firmlinks, which are not symbolic links, join two volumes. Paths are compared
// as text, so each entry takes the spelling that the kernel gives it.

// fullPathIn reads getattrlist's reply for ATTR_CMN_FULLPATH alone: a total
// length, then the text's offset from that field, and its length with a NUL.
func fullPathIn(reply []byte) (path string, ok bool) {
	if len(reply) < 12 {
		return "", false
	}
	start := 4 + uint64(binary.LittleEndian.Uint32(reply[4:]))
	end := start + uint64(binary.LittleEndian.Uint32(reply[8:]))
	if end > uint64(len(reply)) {
		return "", false
	}
	path, ok = strings.CutSuffix(string(reply[start:end]), "\x00")
	return path, ok && strings.HasPrefix(path, "/")
}

// spelling chooses between the path that was asked for, whose directory is
// already well spelt, and the kernel's. For a file with several hard links, the
// kernel may name another of them.
func spelling(asked, kernels string, hardLinked bool) string {
	if hardLinked && (filepath.Dir(asked) != filepath.Dir(kernels) || !strings.EqualFold(asked, kernels)) {
		return asked
	}
	return kernels
}
