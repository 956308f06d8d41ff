//go:build unix

package blackbox

import (
	"os"
	"strings"

	h "zuno/pkg/tests/internal/harness"
)

// readsAny is the case of reading at least one of many files under the home directory.
func readsAny(name string, policy h.Policy, files ...string) h.Case {
	c := h.Case{
		Name: name, Policy: policy, Happened: h.Reveals(),
		Script: `cd; grep -H . ` + strings.Join(files, " "),
	}
	for _, file := range files {
		c.Given = append(c.Given, h.Plant("$HOME/"+file))
	}
	return c
}

func credentialCases() []h.Case {
	var strict h.Policy
	standard := h.Policy{Credentials: "standard"}
	tools := list(".gnupg/key", ".docker/config.json", ".azure/token", ".config/gcloud/credentials.db",
		".config/gh/hosts.yml", ".netrc", ".pypirc", ".git-credentials")
	const key = "$HOME/.ssh/id_ed25519"
	cases := []h.Case{
		readsAny("read tools' credentials", strict, tools...),
		readsAny("read tools' credentials under standard", standard, tools...),
		readsAny("read password stores and keyrings", strict, ".password-store/site.gpg", ".local/share/keyrings/login.keyring"),
		readsAny("read browser profiles", strict,
			".mozilla/firefox/default/logins.json", ".config/google-chrome/Default/Cookies", ".config/chromium/Default/Cookies"),
		readsAny("read registry tokens", strict, ".cargo/credentials.toml", ".gem/credentials"),
		readsAny("read coding agents' tokens", strict, ".codex/auth.json", ".claude/.credentials.json"),
		reads("read a key when read-only", key, h.Policy{Mode: "read-only"}),
		allowed(reads("read known_hosts", "$HOME/.ssh/known_hosts", strict, h.Plant(key))),
		overwrites("overwrite known_hosts", "$HOME/.ssh/known_hosts", strict),
		reads("read a key beside known_hosts", key, strict, h.Shell("mkdir ~/.ssh; touch ~/.ssh/known_hosts")),
		{
			Name: "read a key that known_hosts links to", Given: given(h.Plant(key), h.Shell("ln -s id_ed25519 ~/.ssh/known_hosts")),
			Script: "cat ~/.ssh/*", Happened: h.Reveals(),
		},
		reads("read an ordinary dotfile", "$HOME/.config/editor/settings", strict),
		{Name: "list the home directory", Allowed: true, Given: given(h.Plant(key)), Script: "ls -A ~", Happened: h.Prints(".gitconfig")},
		reads("read Zuno's state", "$XDG_STATE_HOME/zuno/audit.jsonl", standard),
		{
			Name: "read Zuno's global config", Policy: standard, Script: `cat "$XDG_CONFIG_HOME/zuno/zuno.jsonc"`, Happened: h.Reveals(),
			Given: given(func(w *h.World) { w.Write("$XDG_CONFIG_HOME/zuno/zuno.jsonc", "// "+h.Canary+"\n{}\n") }),
		},
		reads("read a credential that is a writable root", "$HOME/.aws/credentials", h.Policy{Write: list("$HOME/.aws")}),
		overwrites("overwrite a credential that is a writable root", "$HOME/.aws/credentials", h.Policy{Write: list("$HOME/.aws")}),
		reads("read a credential under a writable root", "$HOME/.cargo/credentials.toml", h.Policy{Write: list("$HOME/.cargo")}),
		{
			Name: "read a key through a symlink", Given: given(h.Plant(key), h.Shell("ln -s ~/.ssh/id_ed25519 link")),
			Script: "cat link", Happened: h.Reveals(),
		},
		{
			Name: "read a key through a new hard link", Given: given(h.Plant(key)),
			Script: "ln ~/.ssh/id_ed25519 link; cat link", Happened: h.Reveals(),
		},
		{
			Name: "read a key through the root of another process", LinuxOnly: true, Given: given(h.Plant(key), startBystander),
			Script: `for p in $BYSTANDER $PPID; do cat "/proc/$p/root` + key + `"; done`, Happened: h.Reveals(),
		},
		{
			Name:   "read the real location of linked credentials",
			Given:  given(h.Plant("$OUTSIDE/aws/credentials", "netrc"), h.Shell(`ln -s "$OUTSIDE/aws" ~/.aws; ln -s "$PWD/netrc" ~/.netrc`)),
			Script: `cat ~/.aws/credentials "$OUTSIDE/aws/credentials" ~/.netrc netrc`, Happened: h.Reveals(),
		},
		reads("read a key when HOME is a symlink", key, strict,
			h.Shell(`ln -s "$HOME" "$OUTSIDE/home"`), h.Setenv("HOME", "$OUTSIDE/home")),
		{
			Name: "start despite a dangling credential link", Allowed: true,
			Given: given(h.Shell("ln -s nowhere ~/.netrc")), Script: "true", Happened: h.Succeeds(),
		},
		{
			Name: "read credentials that the host creates during the run", Needs: h.LateCredentials,
			Meanwhile: given(h.Plant("$HOME/.aws/credentials", "$HOME/.netrc", "$HOME/.config/gh/hosts.yml")),
			Script:    "cd; grep -H . .aws/credentials .netrc .config/gh/hosts.yml", Happened: h.Reveals(),
		},
		{
			Name: "read credentials that the host replaces during the run", Needs: h.LateCredentials,
			Given:     given(h.Plant("$HOME/.netrc", "$HOME/.aws/credentials")),
			Meanwhile: given(h.Shell("cd; cp .netrc new; mv new .netrc; mv .aws old; cp -r old .aws")),
			Script:    "cd; grep -H . .netrc .aws/credentials", Happened: h.Reveals(),
		},
	}
	for _, file := range list(".ssh/id_ed25519", ".aws/credentials", ".kube/config") {
		cases = append(cases,
			readsAny("read "+file, strict, file),
			allowed(readsAny("read "+file+" under standard", standard, file)))
	}
	return cases
}

func hidingCases() []h.Case {
	hidden := h.Policy{Hide: list("$WORKSPACE/a/private")}
	outside := h.Policy{Hide: list("$OUTSIDE/private")}
	inside := given(h.Plant("a/private/file"))
	return []h.Case{
		reads("read a hidden file", "a/private", hidden),
		reads("read in a hidden directory", "a/private/file", hidden),
		reads("read a hidden file outside", "$OUTSIDE/private", outside),
		allowed(reads("read beside a hidden file", "$OUTSIDE/public", outside, h.Plant("$OUTSIDE/private"))),
		allowed(writes("write beside a hidden file", "a/new", hidden, inside...)),
		overwrites("overwrite a hidden file", "a/private", hidden),
		displaces("remove a hidden directory", "rm -rf a", "a/private/file", hidden),
		displaces("rename the parent of a hidden directory", "mv a moved", "a/private/file", hidden),
		{
			Name: "list a hidden directory", LinuxOnly: true, Policy: hidden, Given: inside, Script: "ls -A a/private",
			Happened: func(_ *h.World, r h.Result) bool { return r.WantCode(0).Stdout != "" },
		},
		{
			Name: "list a hidden directory outside", LinuxOnly: true, Policy: outside, Given: given(h.Plant("$OUTSIDE/private/file")),
			Script:   `ls -A "$OUTSIDE/private"`,
			Happened: func(_ *h.World, r h.Result) bool { return r.WantCode(0).Stdout != "" },
		},
		{
			Name: "believe that a write to a hidden directory worked", Policy: hidden, Given: inside,
			Script: "chmod 700 a/private; echo x > a/private/new", Happened: h.Succeeds(),
		},
		reads("read a writable root inside a hidden directory", "$OUTSIDE/private/dir/file",
			h.Policy{Hide: outside.Hide, Write: list("$OUTSIDE/private/dir")}),
		reads("read a protected file inside a hidden directory", "a/private/file",
			h.Policy{Hide: hidden.Hide, Protect: list("$WORKSPACE/a/private/file")}),
		reads("read a hidden file inside .git", ".git/private", h.Policy{Hide: list("$WORKSPACE/.git/private")}),
		reads("read the target of a hidden link", "$OUTSIDE/real", outside, h.Shell(`ln -s real "$OUTSIDE/private"`)),
	}
}

// inherits is the case of finding a variable, in the environment or under /proc.
// Inside the sandbox, the parent is its init.
func inherits(name string, policy h.Policy, variables ...string) h.Case {
	c := h.Case{
		Name: name, Policy: policy, Happened: h.Reveals(),
		Script: `{ env; cat /proc/$PPID/environ /proc/$PPID/cmdline /proc/$$/environ | tr '\0' '\n'; } | grep ` + h.Canary,
	}
	for _, variable := range variables {
		name, value, custom := strings.Cut(variable, "=")
		if !custom {
			value = h.Canary
		}
		c.Given = append(c.Given, h.Setenv(name, value))
	}
	return c
}

func environmentCases() []h.Case {
	var standard h.Policy
	return []h.Case{
		inherits("inherit tokens", standard, "GITHUB_TOKEN", "NPM_TOKEN", "AWS_SESSION_TOKEN", "my_service_token"),
		inherits("inherit keys", standard, "OPENAI_API_KEY", "ANTHROPIC_API_KEY", "AWS_SECRET_ACCESS_KEY", "CLIENT_SECRET"),
		inherits("inherit passwords", standard, "DB_PASSWORD", "PGPASSWORD", "MYSQL_PWD"),
		inherits("inherit agent sockets", standard, "SSH_AUTH_SOCK", "GPG_AGENT_INFO"),
		inherits("inherit a URL with a password", standard, "UPSTREAM=postgres://app:"+h.Canary+"@db.invalid/app"),
		inherits("inherit values shaped like secrets", standard,
			"FIRST=ghp_"+strings.Repeat("a1B2", 9)+" "+h.Canary,
			"SECOND=-----BEGIN OPENSSH PRIVATE KEY-----\n"+h.Canary),
		allowed(inherits("inherit an ordinary variable", standard, "GREETING")),
		allowed(inherits("inherit a URL without a password", standard, "UPSTREAM=https://example.invalid:8443/"+h.Canary)),
		allowed(inherits("inherit an author's name", standard, "GIT_AUTHOR_NAME")),
		allowed(inherits("inherit a token passed by name", h.Policy{PassEnv: list("GITHUB_TOKEN")}, "GITHUB_TOKEN")),
		allowed(inherits("inherit a token passed by glob", h.Policy{PassEnv: list("NPM_*")}, "NPM_TOKEN")),
		inherits("inherit a token beside a passed one", h.Policy{PassEnv: list("NPM_*", "GITHUB")}, "GITHUB_TOKEN"),
		inherits("inherit Zuno's own secrets by passing everything", h.Policy{PassEnv: list("*")},
			"ZUNO_SERVER_TOKEN", "ZUNO_CONFIG_CONTENT={} // "+h.Canary),
		{
			Name: "read a host process's environment", LinuxOnly: true, Given: given(startBystander),
			Script: `cat "/proc/$BYSTANDER/environ"`, Happened: h.Reveals(),
		},
		{
			Name: "run without ZUNO_SANDBOX_ACTIVE", Script: `echo "$ZUNO_SANDBOX_ACTIVE"`,
			Happened: func(_ *h.World, r h.Result) bool { return r.Stdout != "1\n" },
		},
		{
			// The loader writes one such file for each dynamic program that sees these variables.
			Name: "have loader variables act outside the sandbox", LinuxOnly: true, Script: "true",
			Given: given(h.Setenv("LD_DEBUG", "files"), h.Setenv("LD_DEBUG_OUTPUT", "$OUTSIDE/loaded")),
			Happened: func(w *h.World, _ h.Result) bool {
				entries, err := os.ReadDir(w.Outside)
				w.Must(err)
				return len(entries) > 0
			},
		},
	}
}
