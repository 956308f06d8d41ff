package wire

import (
	"reflect"
	"testing"

	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/policy"
)

func samples() []Message {
	return []Message{
		&Setup{SharedGroup: true, Warm: true, Network: policy.NetworkAllow, LandlockABI: 9, Mounts: []Mount{{Kind: mount.Pin, Path: "/a\n\xff", Device: 1 << 40, Inode: 7, Size: 3}}, Ptrace: policy.PtraceAllow},
		&Ready{},
		&Start{ID: 3, Args: []string{"sh", "", "\xfe"}, Env: []string{"A=b"}, Dir: "/", Timeout: 5, Grace: 6, Foreground: true, Watched: true},
		&Refused{ID: 3, Refusal: Refusal{Kind: RefusedRoute, Target: "a", Args: []string{"npm"}}},
		&Signal{ID: 1, Signal: 15},
		&Cancel{ID: 2},
		&Idle{Starts: 2},
		&Stopped{ID: 4, Question: 3},
		&Exited{ID: 5, Code: 255, Signal: 9, TimedOut: true},
		&Failed{ID: 6, Err: *policy.Errorf(policy.IOError, "full").Hint("empty it")},
	}
}

func TestMessagesSurviveTheWireAndCutOnesDoNot(t *testing.T) {
	for _, sent := range samples() {
		body := encode(sent)[headerSize:]
		if got, err := decode(body); err != nil || !reflect.DeepEqual(got, sent) {
			t.Errorf("sent %+v, got %+v, %v", sent, got, err)
		}
		for cut := range body {
			if got, err := decode(body[:cut]); err == nil {
				t.Errorf("%d bytes of %+v decoded as %+v", cut, sent, got)
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, m := range samples() {
		f.Add(encode(m)[headerSize:])
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		first, err := decode(body)
		if err != nil {
			return
		}
		if second, err := decode(encode(first)[headerSize:]); err != nil || !reflect.DeepEqual(first, second) {
			t.Errorf("%+v became %+v, %v", first, second, err)
		}
	})
}
