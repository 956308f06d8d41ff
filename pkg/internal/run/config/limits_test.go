package config

import (
	"testing"

	"zuno/pkg/policy"
)

func FuzzSize(f *testing.F) {
	for _, text := range []string{"", "0", "M", "1m", "1024K", "1048577", "8388607T", "8388608T", "-1G", "1GM"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		value, err := size(nil).parse(text, Origin{})
		if err != nil {
			return
		}
		again, err := size(nil).parse(policy.FormatSize(value.Number), Origin{})
		if err != nil || again.Number != value.Number || !(policy.Limits{Memory: value.Number}).Valid() {
			t.Errorf("%q is %d, which reads back as %d, %v", text, value.Number, again.Number, err)
		}
	})
}

func TestManagedLimitsAreCaps(t *testing.T) {
	asked, askedErr := FromText(SourceGlobal, "global", `{"sandbox": {"limits": {"memory": "2G", "pids": 64}}}`)
	managed, managedErr := FromText(SourceManaged, "managed", `{"sandbox": {"limits": {"memory": "512M", "pids": 256}}}`)
	if askedErr != nil || managedErr != nil {
		t.Fatal(askedErr, managedErr)
	}
	if got := Merge(Defaults(), asked, managed).Policy.Limits; got != (policy.Limits{Memory: 512 << 20, PIDs: 64}) {
		t.Errorf("got %+v", got)
	}
}
