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
		value, err := size(nil).Parse(text, Origin{})
		if err != nil {
			return
		}
		again, err := size(nil).Parse(policy.FormatSize(value.Number), Origin{})
		if err != nil || again.Number != value.Number || !(policy.Limits{Memory: value.Number}).Valid() {
			t.Errorf("%q is %d, which reads back as %d, %v", text, value.Number, again.Number, err)
		}
	})
}
