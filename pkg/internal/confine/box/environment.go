package box

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"zuno/pkg/internal/confine/home"
	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/confine/plan"
	"zuno/pkg/internal/confine/proxy"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

// environment is a plan's variables with Zuno's own added.
type environment struct {
	entries []string
	cache   *cacheUse // nil if there is none

	// What it was made from.
	planned []string
	dir     string
}

// cacheUse is a use of the cache that has begun.
type cacheUse struct {
	home.Use
	entries []string
	// asked has the variables that those were made from.
	asked map[string]string
}

// environmentFor makes a command's environment, and readies the cache for it.
// Most commands of a warm sandbox ask for the same one.
func (in *instance) environmentFor(p plan.Plan, visits []string) []string {
	env, planned := in.lastEnvironment.Load(), p.Env()
	if env == nil || env.dir != p.Dir() || !slices.Equal(env.planned, planned) {
		env = in.newEnvironment(planned, p.Dir())
		in.lastEnvironment.Store(env)
	}
	if env.cache != nil {
		env.cache.Seed(visits...)
	}
	return env.forCommand(visits, p.Args())
}

// forCommand adds the variables that depend on what a command does.
func (env *environment) forCommand(visits, args []string) []string {
	if env.cache == nil {
		return env.entries
	}
	return append(slices.Clip(env.entries), env.cache.PNPMEnvironment(visits, args)...)
}

// Environment returns the variables that a plan's command would get, and starts
// nothing. If no sandbox can be laid out, they are the plan's.
func Environment(p plan.Plan) []string {
	gateway, err := proxy.NewGateway(p.Policy())
	if err != nil {
		return p.Env()
	}
	in := &instance{policy: p.Policy(), gateway: gateway}
	in.secrets, _ = gateway.LoadSecrets(in.policy) // the launch reports a fault
	if in.layout, err = layout.Open(in.policy, layout.Command{Dir: p.Dir(), Env: p.Env()}); err != nil {
		return p.Env()
	}
	defer in.layout.Cache.Close()
	return in.newEnvironment(p.Env(), p.Dir()).forCommand(home.Visits(p.Dir(), p.Args()), p.Args())
}

// newEnvironment, with forCommand, is the one place where Zuno sets a command's variables.
func (in *instance) newEnvironment(planned []string, dir string) *environment {
	env, v := &environment{planned: planned, dir: dir}, newVariables(planned)
	if pwd, ok := v.get("PWD"); ok && pwd != dir && (!paths.SameFile(pwd, dir) || !in.layout.IsVisible(pwd)) {
		v.set("PWD", dir)
	}
	if in.policy.Confined() {
		v.set(policy.ActiveVariable, "1")
		env.cache = in.useCache(v, dir)
		v.useTemp(in.layout)
		if in.layout.GitIsAbove {
			v.set("GIT_DISCOVERY_ACROSS_FILESYSTEM", "1")
		}
		v.useProxy(in.gateway)
		v.leaveHost(in.layout)
		in.useSecrets(v)
	}
	env.entries = v.entries
	return env
}

// useCache points tools at the sandbox's cache, if it has one.
func (in *instance) useCache(v *variables, dir string) *cacheUse {
	p, l := in.extent().policy, in.layout
	if l.Cache.Path == "" {
		return nil
	}
	// Seeding looks for the host's stores, so it needs the variables as they were.
	original := newVariables(v.entries)
	getenv := func(name string) string {
		value, _ := original.get(name)
		return value
	}
	var use cacheUse
	if last := in.lastEnvironment.Load(); last != nil && last.dir == dir && last.cache.holdsFor(getenv) {
		use = *last.cache
	} else {
		use.asked = map[string]string{}
		ask := func(name string) string {
			use.asked[name] = getenv(name)
			return use.asked[name]
		}
		use.Use = home.Use{
			Dir: l.Cache.Path, Throwaway: l.Cache.Info == nil,
			Offline:   p.Network != policy.NetworkAllow && !p.Proxied() && len(p.HostPorts) == 0,
			Workspace: l.Workspace.Path, Host: home.Host{Home: cmp.Or(ask("HOME"), paths.Home()), Getenv: getenv}, View: l,
		}
		files := l.Resolver()
		if in.options.Warm {
			files, use.Getenv = new(lookup.Resolver), ask
		}
		use.entries = use.Begin(files)
	}
	use.Getenv = getenv
	v.put(use.entries...)
	return &use
}

// holdsFor reports whether other variables would come to the same. A caller's often differ in one that no tool reads.
func (u *cacheUse) holdsFor(getenv func(string) string) bool {
	for name, value := range u.asked {
		if getenv(name) != value {
			return false
		}
	}
	return true
}

// useTemp points tools at a temporary directory that they can write.
func (v *variables) useTemp(l *layout.Layout) {
	if l.Temp != "" {
		v.set("TMPPREFIX", l.Temp+"/zsh") // where zsh keeps here-documents
	}
	if given, _ := v.get("XDG_RUNTIME_DIR"); given == "" && l.SpareRuntimeDir() != "" {
		v.set("XDG_RUNTIME_DIR", l.SpareRuntimeDir())
	}
	for _, name := range [...]string{"TMPDIR", "TMP", "TEMP"} {
		if l.Temp != "" {
			v.set(name, l.Temp)
		} else if temp, ok := v.get(name); ok && filepath.IsAbs(temp) && !l.IsWritable(filepath.Clean(temp)) && temp != "/var/tmp" {
			v.set(name, "/tmp")
		}
	}
}

// leaveHost corrects the variables that lead to what works only outside.
func (v *variables) leaveHost(l *layout.Layout) {
	if session, ok := v.get("TMUX"); ok {
		if socket, _, _ := strings.Cut(session, ","); !l.HasSocket(socket) {
			v.drop(func(name, _ string) bool { return name == "TMUX" || name == "TMUX_PANE" })
		}
	}
	// Zuno cannot nest, and ssh and tmux start their commands with this.
	if shell, _ := v.get("SHELL"); filepath.Base(shell) == "zuno" {
		if v.set("SHELL", "/bin/sh"); lookup.Exists("/bin/bash") {
			v.set("SHELL", "/bin/bash")
		}
	}
}

// useProxy points tools at the proxy, if there is one, in place of any other.
func (v *variables) useProxy(gateway *proxy.Gateway) {
	if gateway.ProxyPort() == 0 {
		return
	}
	const direct = "localhost,127.0.0.1,::1,0.0.0.0"
	port, address := strconv.Itoa(int(gateway.ProxyPort())), gateway.ProxyURL()
	// These outrank the variables below, and may hold the upstream proxy's password.
	v.drop(func(name, value string) bool {
		return strings.HasSuffix(strings.ToLower(name), "_proxy") && strings.Contains(value, "://")
	})
	for _, name := range [...]string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy", "npm_config_proxy", "npm_config_https_proxy", "CARGO_HTTP_PROXY"} {
		v.set(name, address)
	}
	for _, name := range [...]string{"NO_PROXY", "no_proxy", "npm_config_noproxy"} {
		v.set(name, direct)
	}
	v.set("NODE_USE_ENV_PROXY", "1")
	// JAVA_TOOL_OPTIONS would reach every JVM, but makes each print a line.
	java := " -Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=" + port + " -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=" + port +
		" -Daether.connector.http.useSystemProperties=true"
	for _, name := range [...]string{"MAVEN_OPTS", "GRADLE_OPTS"} {
		options, _ := v.get(name)
		v.set(name, strings.TrimSpace(options+java))
	}
}
