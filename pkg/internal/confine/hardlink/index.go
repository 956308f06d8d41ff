package hardlink

import (
	"cmp"
	"encoding/binary"
	"hash/fnv"
	"maps"
	"slices"
	"strings"
)

// kind says what to do when a directory has changed. The lower, the more it matters.
type kind uint8

const (
	// A change to a store calls for a search of everything.
	store kind = iota
	// An installation holds packages, and is read whole.
	installation
	// A part belongs to the installation above it, and changes when a package is added.
	part
	// A farm is an installation with nothing but symbolic links, as in a member of a monorepo.
	farm
	// A project has a manifest, so it is where an installation is likely to appear.
	project
	plain
)

// limits keep the cost of a start the same in a workspace of any size.
var limits = [...]int{farm: 32, project: 96, plain: 32}

// stamp changes with a directory's entries. An absent directory has the zero stamp.
type stamp struct {
	inode   uint64
	changed int64
}

type entry struct {
	kind kind
	stamp
	// unsettled means that a later change could hide behind the same stamp.
	unsettled bool
}

// index holds the directories that are watched, by their paths.
type index map[string]entry

// trim drops the deepest directories of each kind that is over its limit.
func (x index) trim(roots []string) {
	var counts [len(limits)]int
	for _, path := range slices.SortedFunc(maps.Keys(x), func(a, b string) int {
		return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), strings.Compare(a, b))
	}) {
		kind := x[path].kind
		if counts[kind]++; kind >= farm && counts[kind] > limits[kind] && !slices.Contains(roots, path) {
			delete(x, path)
		}
	}
}

// A stored entry is its kind, whether it is unsettled, its stamp, and its path up to a zero byte.
const headSize = 1 + 1 + 8 + 8

func (x index) encode() (data []byte) {
	for path, e := range x {
		if data = append(data, byte(e.kind), 0); e.unsettled {
			data[len(data)-1] = 1
		}
		data = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(data, e.inode), uint64(e.changed))
		data = append(append(data, path...), 0)
	}
	return binary.LittleEndian.AppendUint32(data, checksum(data))
}

// decode returns an empty index for damaged data, so that everything is searched again.
func decode(data []byte) index {
	x, end := make(index, len(data)/64), len(data)-4
	if end < 0 || binary.LittleEndian.Uint32(data[end:]) != checksum(data[:end]) {
		return x
	}
	for text, at := string(data[:end]), 0; at < end; {
		path, _, ended := strings.Cut(text[min(at+headSize, end):], "\x00")
		if !ended || kind(data[at]) > plain {
			return index{}
		}
		x[path] = entry{
			kind: kind(data[at]), unsettled: data[at+1] != 0,
			stamp: stamp{binary.LittleEndian.Uint64(data[at+2:]), int64(binary.LittleEndian.Uint64(data[at+10:]))},
		}
		at += headSize + len(path) + 1
	}
	return x
}

func checksum(data []byte) uint32 {
	hash := fnv.New32a()
	_, _ = hash.Write(data) // a hash takes every write
	return hash.Sum32()
}
