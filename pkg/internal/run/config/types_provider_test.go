package config

import "testing"

func TestShowURL(t *testing.T) {
	for text, want := range map[string]string{
		"http://h/v1": "http://h/v1", "http://u:p/@w@h/v1": "http://[hidden]@h/v1",
		"http://u:p@h/v1?key=k": "http://[hidden]@h/v1?[hidden]", "http://u:p?w@h": "http://[hidden]",
	} {
		if got := ShowURL(text); got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}
