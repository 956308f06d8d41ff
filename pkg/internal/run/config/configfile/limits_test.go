package configfile

import (
	"testing"

	"zuno/pkg/internal/run/config"
	"zuno/pkg/policy"
)

func TestManagedLimitsAreCaps(t *testing.T) {
	asked, askedErr := FromText(config.SourceGlobal, "global", `{"sandbox": {"limits": {"memory": "2G", "pids": 64}}}`)
	managed, managedErr := FromText(config.SourceManaged, "managed", `{"sandbox": {"limits": {"memory": "512M", "pids": 256}}}`)
	if askedErr != nil || managedErr != nil {
		t.Fatal(askedErr, managedErr)
	}
	if got := config.Merge(config.Defaults(), asked, managed).Policy.Limits; got != (policy.Limits{Memory: 512 << 20, PIDs: 64}) {
		t.Errorf("got %+v", got)
	}
}
