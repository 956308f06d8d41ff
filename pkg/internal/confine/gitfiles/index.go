package gitfiles

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strings"
)

// ErrBadIndex means that the bytes are no index of version 2, 3 or 4.
var ErrBadIndex = errors.New("not a Git index that Zuno can read")

// IndexEntry is one path in Git's index.
type IndexEntry struct {
	// Path has forward slashes. It is only valid until the visit returns.
	Path []byte
	// Start and End bound the entry in the file. Its 16 bits of flags are at Flags,
	// and any extended ones follow them.
	Start, Flags, End int
	// ID names its object, and lies in the index.
	ID []byte
	// Size and Inode are the file's, cut to 32 bits.
	Mode, Size, Inode uint32
	// Gitlink means that the path is another repository.
	Gitlink bool
	// Shared means that it comes from the shared part of a split index, and may be out of date.
	Shared bool
}

// The parts of an index.
const (
	indexHeader   = 12
	indexInode    = 20
	indexMode     = 24
	indexSize     = 36
	indexStat     = 40
	indexExtended = 0x4000
)

// WalkIndex visits each entry of an index whose object names have hashSize bytes,
// and returns where the extensions start. It does not verify the checksum, and
// does not follow a split index to its shared part.
func WalkIndex(index []byte, hashSize int, visit func(IndexEntry)) (end int, err error) {
	if len(index) < indexHeader || string(index[:4]) != "DIRC" {
		return 0, ErrBadIndex
	}
	version := binary.BigEndian.Uint32(index[4:])
	if version < 2 || version > 4 {
		return 0, ErrBadIndex
	}
	entry := IndexEntry{End: indexHeader}
	for range binary.BigEndian.Uint32(index[8:]) {
		entry.Start, entry.Flags = entry.End, entry.End+indexStat+hashSize
		at, kept := entry.Flags+2, 0
		if at > len(index) {
			return 0, ErrBadIndex
		}
		if binary.BigEndian.Uint16(index[entry.Flags:])&indexExtended != 0 {
			at += 2
		}
		if version == 4 { // a path is the one before, less some bytes, and then its own
			var dropped int
			dropped, at = indexNumber(index, at)
			kept = len(entry.Path) - dropped
		}
		if kept < 0 {
			return 0, ErrBadIndex
		}
		own, _, _ := bytes.Cut(index[min(at, len(index)):], []byte{0})
		entry.Path, at = append(entry.Path[:kept], own...), at+len(own)
		if entry.End = at + 1; version < 4 {
			entry.End = entry.Start + (at-entry.Start+8)&^7
		}
		if entry.End > len(index) || len(entry.Path) > maxPath {
			return 0, ErrBadIndex
		}
		stat := index[entry.Start:entry.Flags]
		entry.Mode, entry.Size, entry.Inode = binary.BigEndian.Uint32(stat[indexMode:]), binary.BigEndian.Uint32(stat[indexSize:]), binary.BigEndian.Uint32(stat[indexInode:])
		entry.ID, entry.Gitlink = stat[indexStat:], entry.Mode&0o170000 == 0o160000
		visit(entry)
	}
	return entry.End, nil
}

// indexNumber reads Git's variable-length integer. It stops at one that is too
// large to be part of a path's length.
func indexNumber(index []byte, at int) (number, next int) {
	for number = -1; at < len(index) && number <= maxPath; {
		b := index[at]
		if number, at = (number+1)<<7|int(b&0x7f), at+1; b < 0x80 {
			return number, at
		}
	}
	return maxPath + 1, at
}

// HashSize is the size of the object names in a repository with this config.
func HashSize(config string) int {
	entries, _ := Parse(config)
	for _, entry := range entries {
		if entry.Key() == "extensions.objectformat" && strings.EqualFold(entry.Value, "sha256") {
			return 32
		}
	}
	return 20
}
