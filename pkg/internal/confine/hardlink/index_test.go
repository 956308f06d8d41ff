package hardlink

import (
	"encoding/binary"
	"maps"
	"strconv"
	"testing"
)

func TestDamagedNotesAreEmpty(t *testing.T) {
	x := index{"/a": {kind: project, stamp: stamp{1, -2}}, "/a/\xff\n": {kind: installation, unsettled: true}}
	data := x.encode()
	if got := decode(data); !maps.Equal(got, x) {
		t.Fatalf("got %v", got)
	}
	for length := range data {
		if got := decode(data[:length]); len(got) > 0 {
			t.Errorf("%d bytes gave %v", length, got)
		}
	}
}

func TestTrimKeepsInstallationsAndRoots(t *testing.T) {
	x := index{"/deep/down/root": {kind: plain}}
	for i := range 1000 {
		x["/"+strconv.Itoa(i)], x["/a/b/"+strconv.Itoa(i)] = entry{kind: plain}, entry{kind: installation}
	}
	if x.trim([]string{"/deep/down/root"}); len(x) != 1000+limits[plain]+1 {
		t.Errorf("%d are left", len(x))
	}
}

func FuzzDecode(f *testing.F) {
	seed := index{"/a": {kind: farm, stamp: stamp{1, 2}}}.encode()
	f.Add(seed[:len(seed)-4])
	f.Add([]byte{0, 0, 0})
	f.Fuzz(func(t *testing.T, data []byte) {
		x := decode(binary.LittleEndian.AppendUint32(data, checksum(data)))
		if again := decode(x.encode()); !maps.Equal(x, again) {
			t.Errorf("%v became %v", x, again)
		}
	})
}
