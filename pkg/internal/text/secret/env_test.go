package secret

import (
	"slices"
	"strings"
	"testing"

	"zuno/pkg/policy"
)

func TestWhatIsWithheld(t *testing.T) {
	filler := strings.Repeat("a1B2", 10)
	for want, entries := range map[bool][]string{
		true: {
			"GITHUB_TOKEN=x", "AWS_SECRET_ACCESS_KEY=x", "AWS_ACCESS_KEY_ID=x", "PGPASSWORD=x", "MYSQL_PWD=x", "SSH_AUTH_SOCK=/s",
			"npm_config__authToken=x", "GIT_ASKPASS=x", "DB=postgres://u:p@h/db", "CACHE=redis://:p@h", "X=ghp_" + filler,
			"ARGS=--key sk-" + filler, "PEM=-----BEGIN RSA PRIVATE KEY-----", "DB=Server=h;Password=p",
			"REMOTE=https://ghp_" + filler + "@h/r", "MAKEFLAGS= -- NPM_TOKEN=x", "FEED=https://h/?access_token=x",
		},
		false: {
			"PATH=/opt/task-" + filler, "PWD=/w/sk-" + filler, "OLDPWD=/w", "GIT_AUTHOR_NAME=x", "KEYBOARD=us", "MONKEY=x",
			"TOKENIZERS_PARALLELISM=1", "MAX_OUTPUT_TOKENS=9", "GIT_CONFIG_KEY_0=a.b", "PROXY=http://h:8080/a@b", "REMOTE=ssh://git@h:22/r",
			"SITE=https://sk-" + filler + ".example/a@b", "MAKEFLAGS=-j2 --jobserver-auth=3,4",
		},
	} {
		for _, entry := range entries {
			name, value, _ := strings.Cut(entry, "=")
			if got := Withheld(name, value, policy.Policy{}); got != want {
				t.Errorf("%s: withheld = %v", entry, got)
			}
		}
	}
}

func TestZunosOwnSecretsCannotBePassed(t *testing.T) {
	env := []string{"ZUNO_SERVER_TOKEN=1", "ZUNO_CONFIG_CONTENT=2", "GATEWAY=3", "NPM_TOKEN=4"}
	for _, p := range []policy.Policy{{PassEnv: []string{"*"}}, {Mode: policy.DangerFullAccess}} {
		p.DropEnv = []string{"GATEWAY"}
		if kept, removed := Scrub(env, p); !slices.Equal(kept, env[3:]) || !slices.Equal(removed, []string{"1", "2", "3"}) {
			t.Errorf("%+v: kept %q, removed %q", p, kept, removed)
		}
	}
}

func TestGitKeepsItsCount(t *testing.T) {
	kept, _ := Scrub([]string{"GIT_CONFIG_VALUE_0=Authorization: Basic eA=="}, policy.Policy{})
	if !slices.Equal(kept, []string{"GIT_CONFIG_VALUE_0="}) {
		t.Errorf("kept %q", kept)
	}
}
