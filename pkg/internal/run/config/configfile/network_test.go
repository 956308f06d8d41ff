package configfile

import (
	"strings"
	"testing"

	"zuno/pkg/internal/run/config"
)

func TestNetworkLayers(t *testing.T) {
	const (
		grants = `"allowedDomains": ["a.test"], "hostPorts": [5432]`
		deny   = `"network": "deny"`
		allow  = `"network": "allow"`
	)
	for _, c := range []struct{ global, project, flag, managed, want string }{
		{global: grants, want: "loopback+proxy+ports a.test"},
		{global: grants, project: deny, want: "deny"},
		{global: grants, flag: deny, want: "deny"},
		{global: deny, flag: grants, want: "loopback+proxy+ports a.test"},
		{global: grants, project: deny, flag: allow, want: "loopback+proxy+ports a.test"},
		{global: allow, project: `"deniedDomains": ["a.test"]`, want: "loopback+proxy"},
		{project: `"deniedDomains": ["a.test"]`, want: "deny"},
		{flag: grants, managed: `"network": "loopback"`, want: "loopback"},
		{flag: grants + "," + allow, managed: `"allowedDomains": ["b.test"]`, want: "loopback+proxy b.test"},
		{flag: grants, managed: `"deniedDomains": ["b.test"]`, want: "loopback+proxy a.test"},
		{flag: grants, managed: `"deniedDomains": []`, want: "loopback+proxy+ports a.test"},
		{managed: `"deniedDomains": ["b.test"], "hostPorts": [5432]`, want: "loopback+ports"},
		{global: grants + "," + deny, want: "refused"},
		{global: grants + "," + deny, project: deny, want: "refused"},
	} {
		layers := []config.Layer{config.Defaults()}
		for source, text := range map[config.Source]string{config.SourceGlobal: c.global, config.SourceProject: c.project, config.SourceFlag: c.flag, config.SourceManaged: c.managed} {
			layer, err := FromText(source, source.String(), `{"sandbox": {`+text+`}}`)
			if err != nil {
				t.Fatal(err)
			}
			layers = append(layers, layer)
		}
		merged := config.Merge(layers...)
		got := strings.Join(append([]string{merged.Policy.NetworkLabel()}, merged.Policy.AllowedDomains...), " ")
		if _, err := merged.Request(""); err != nil {
			got = "refused"
		}
		if got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
