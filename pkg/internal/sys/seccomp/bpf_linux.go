package seccomp

import (
	"slices"

	"golang.org/x/sys/unix"
)

// code is a run of classic BPF. Every jump stays inside the run that made it,
// so runs can be joined freely.
type code []unix.SockFilter

// Offsets in struct seccomp_data, on a little-endian machine.
const (
	numberOffset = 0
	archOffset   = 4
	argsOffset   = 16
)

func load(offset uint32) code {
	return code{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

// loadArg loads the low half of an argument. The kernel ignores the high half
// of an int, so comparing it too would let a caller hide a value.
func loadArg(n uint32) code { return load(argsOffset + 8*n) }

func mask(bits uint32) code { return code{{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: bits}} }

func verdict(action uint32) code { return code{{Code: unix.BPF_RET | unix.BPF_K, K: action}} }

func jump(test uint16, value uint32, ifSo, ifNot int) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jt: uint8(ifSo), Jf: uint8(ifNot)}
}

// when runs body if the loaded word is one of values.
func when(body code, values ...uint32) code {
	tests := make(code, len(values), len(values)+len(body))
	for i, value := range values {
		tests[i] = jump(unix.BPF_JEQ, value, len(values)-1-i, 0)
	}
	tests[len(values)-1].Jf = uint8(len(body))
	return append(tests, body...)
}

func unless(value uint32, body code) code {
	return append(code{jump(unix.BPF_JEQ, value, len(body), 0)}, body...)
}

func whenAtLeast(value uint32, body code) code {
	return append(code{jump(unix.BPF_JGE, value, 0, len(body))}, body...)
}

// whenArgIs runs body if all 64 bits of an argument match.
func whenArgIs(n uint32, value uint64, body code) code {
	high := slices.Concat(load(argsOffset+8*n+4), when(body, uint32(value>>32)))
	return slices.Concat(loadArg(n), when(high, uint32(value)))
}

func only(wanted bool, body code) code {
	if !wanted {
		return nil
	}
	return body
}
