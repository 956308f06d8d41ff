package mcp

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	h "zuno/pkg/tests/internal/harness"
)

func TestAnUnlistedDomainIsAskedAbout(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		site := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(out, "reached ") }))
		defer site.Close()
		address := site.Listener.Addr().String()
		name := strings.Replace(address, "127.0.0.1", "localhost", 1)
		u := newUser()
		u.answers = make(chan *sdk.ElicitResult, 3)
		c := connect(w, u.options(), "--allow-domain", address, "--deny-domain", "denied.invalid")
		for _, step := range []struct {
			hosts   string
			answers []string
			want    string
		}{
			{"denied.invalid", nil, "refused "},
			{"a.invalid b.invalid c.invalid d.invalid", []string{"no", "no", "no"}, "refused refused refused refused "},
			{name + " " + name, []string{"no"}, "refused refused "},
			{name + " " + name, []string{"yes"}, "reached reached "},
			{name, []string{"always"}, "reached "},
			{name, nil, "reached "},
		} {
			for _, answer := range step.answers {
				u.will("accept", answer)
			}
			got := c.call("shell", args{"command": `for host in ` + step.hosts + `; do curl -fsp --noproxy "" "http://$host" || printf 'refused '; done`})
			if got.structured.Output != step.want || len(u.questions) != len(step.answers) {
				t.Fatalf("%s: %d questions, and then %s", step.hosts, len(u.questions), got.text)
			}
			for range step.answers {
				if question := <-u.questions; !strings.Contains(question, "not an allowed domain") {
					t.Errorf("the question is %q", question)
				}
			}
		}
	})
}
