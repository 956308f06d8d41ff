package config

import (
	"cmp"
	"math"
	"time"

	"zuno/pkg/internal/run/decide"
	"zuno/pkg/policy"
)

// table has a row for each setting. The linker lays it out, so it costs nothing at start-up.
var table = [...]Setting{
	{
		Key: KeyMode, Flag: "--sandbox", Alias: "--mode", Variable: "ZUNO_SANDBOX_MODE",
		Placeholder: "MODE", Help: "where the command may write",
		Project: ProjectMayNarrow, rank: defaultInMiddle, confines: isConfinedMode,
		Type: choice[policy.Mode](func(c *Config) *policy.Mode { return &c.Policy.Mode }),
	},
	{
		Key: KeyNetwork, Flag: "--network", Variable: "ZUNO_SANDBOX_NETWORK",
		Placeholder: "NETWORK", Help: "what the command may connect to",
		Project: ProjectMayNarrow, rank: inOrder, maxProjectRank: int64(policy.NetworkLoopback),
		Type:      choice[policy.Network](func(c *Config) *policy.Network { return &c.Policy.Network }),
		restricts: func(v Value) bool { return policy.Network(v.Choice) != policy.NetworkAllow },
	},
	{
		Key: KeyBackend, Flag: "--sandbox-backend", Variable: "ZUNO_SANDBOX_BACKEND",
		Placeholder: "BACKEND", Help: "what starts the command; native is no sandbox",
		rank: inOrder, confines: isFirst, zunoOnly: true, inherited: true,
		Type: choice[policy.Backend](func(c *Config) *policy.Backend { return &c.Policy.Backend }),
	},
	{
		Key: KeyOnUnavailable, Flag: "--sandbox-on-unavailable", Variable: "ZUNO_SANDBOX_ON_UNAVAILABLE",
		Placeholder: "ACTION", Help: "what to do on a host that cannot confine",
		Project: ProjectMayNarrow, rank: inOrder, confines: isFirst, zunoOnly: true, inherited: true,
		Type: choice[decide.OnUnavailable](func(c *Config) *decide.OnUnavailable { return &c.OnUnavailable }),
	},
	{
		Key: keyCredentials, Flag: "--credentials", Variable: "ZUNO_SANDBOX_CREDENTIALS",
		Placeholder: "LEVEL", Help: "which credentials to hide; standard shows ~/.ssh, ~/.aws and ~/.kube",
		Project: ProjectMayNarrow, rank: inOrder, confines: isFirst,
		Type: choice[policy.Credentials](func(c *Config) *policy.Credentials { return &c.Policy.Credentials }),
	},
	{
		Key: KeyWritableRoots, Flag: "--write", Variable: "ZUNO_SANDBOX_WRITABLE_ROOTS",
		Placeholder: "PATH", Help: "make PATH writable too (repeatable)",
		Type: pathList(func(c *Config) *[]string { return &c.Policy.WritableRoots }),
	},
	{
		Key: "sandbox.readableRoots", Flag: "--read", Variable: "ZUNO_SANDBOX_READABLE_ROOTS",
		Placeholder: "PATH", Help: "show PATH, read-only, from the private home or /mnt (repeatable)",
		Type: pathList(func(c *Config) *[]string { return &c.Policy.ReadableRoots }),
	},
	{
		Key: "sandbox.protectedPaths", Flag: "--protect", Variable: "ZUNO_SANDBOX_PROTECTED_PATHS",
		Placeholder: "PATH", Help: "never let PATH, or a glob, be written (repeatable)",
		Project: ProjectMayAdd, AddsUp: true,
		Type:      globList{func(c *Config) *[]string { return &c.Policy.ProtectedPaths }},
		restricts: hasItems,
	},
	{
		Key: keyHiddenPaths, Flag: "--hide", Variable: "ZUNO_SANDBOX_HIDDEN_PATHS",
		Placeholder: "PATH", Help: "make PATH, or a glob, read as empty (repeatable)",
		Project: ProjectMayAdd, AddsUp: true,
		Type:      globList{func(c *Config) *[]string { return &c.Policy.HiddenPaths }},
		restricts: hasItems,
	},
	{
		Key: keyAllowedDomains, Flag: "--allow-domain", Variable: "ZUNO_SANDBOX_ALLOWED_DOMAINS",
		Placeholder: "HOST", Help: "reach only HOST[:PORT] or *.HOST, by proxy (repeatable)",
		Type:      domains(func(c *Config) *[]string { return &c.Policy.AllowedDomains }),
		restricts: hasItems, opensNetwork: true,
	},
	{
		Key: keyDeniedDomains, Flag: "--deny-domain", Variable: "ZUNO_SANDBOX_DENIED_DOMAINS",
		Placeholder: "HOST", Help: "never reach HOST[:PORT] or *.HOST (repeatable)",
		Project: ProjectMayAdd, AddsUp: true,
		Type:      domains(func(c *Config) *[]string { return &c.Policy.DeniedDomains }),
		restricts: hasItems,
	},
	{
		Key: keySecrets, Flag: SecretFlag, Variable: "ZUNO_SANDBOX_SECRETS",
		Placeholder: "NAME@HOST", Help: "let requests to HOST[:PORT] use the variable NAME, which the command never sees (repeatable)",
		Type:      secrets(func(c *Config) *[]string { return &c.Policy.Secrets }),
		restricts: hasItems, opensNetwork: true,
	},
	{
		Key: "sandbox.publishPorts", Flag: "--publish", Variable: "ZUNO_SANDBOX_PUBLISH_PORTS",
		Placeholder: "PORT", Help: "let the host reach the sandbox's PORT; 8080:3000 maps host to sandbox (repeatable)",
		Type:         ports(func(c *Config) *[]policy.PortMap { return &c.Policy.PublishPorts }),
		opensNetwork: true,
	},
	{
		Key: keyHostPorts, Flag: "--host-port", Variable: "ZUNO_SANDBOX_HOST_PORTS",
		Placeholder: "PORT", Help: "let the sandbox reach the host's PORT; 8080:3000 maps host to sandbox (repeatable)",
		Type:         ports(func(c *Config) *[]policy.PortMap { return &c.Policy.HostPorts }),
		opensNetwork: true,
	},
	{
		Key: "sandbox.allowedSockets", Flag: "--allow-socket", Variable: "ZUNO_SANDBOX_ALLOWED_SOCKETS",
		Placeholder: "PATH", Help: "allow connections to the host's Unix socket at PATH (repeatable)",
		Type:         pathList(func(c *Config) *[]string { return &c.Policy.AllowedSockets }),
		opensNetwork: true,
	},
	{
		Key: "sandbox.devices", Flag: "--device", Variable: "ZUNO_SANDBOX_DEVICES",
		Placeholder: "PATH", Help: "share the device at PATH, such as /dev/kvm (repeatable)",
		Type: pathList(func(c *Config) *[]string { return &c.Policy.Devices }),
	},
	{
		Key: keyPtrace, Flag: "--ptrace", Variable: "ZUNO_SANDBOX_PTRACE",
		Placeholder: "ACTION", Help: "whether debuggers and sanitizers may trace the command's processes",
		rank: inOrder, confines: isFirst,
		Type: choice[policy.Ptrace](func(c *Config) *policy.Ptrace { return &c.Policy.Ptrace }),
	},
	{
		Key: "sandbox.passEnv", Flag: "--pass-env", Variable: "ZUNO_SANDBOX_PASS_ENV",
		Placeholder: "GLOB", Help: "pass matching variables in, though they look secret (repeatable)",
		Type: nameGlobs(func(c *Config) *[]string { return &c.Policy.PassEnv }),
	},
	{
		Key: "sandbox.caches", Flag: "--caches", Variable: "ZUNO_SANDBOX_CACHES",
		Placeholder: "KIND", Help: "whether the workspace's own home and cache last between runs",
		Project: ProjectMayNarrow, rank: defaultInMiddle,
		Type: choice[policy.Caches](func(c *Config) *policy.Caches { return &c.Policy.Caches }),
	},
	{
		Key: "sandbox.limits.timeout", Flag: "--timeout", Variable: "ZUNO_SANDBOX_LIMITS_TIMEOUT",
		Placeholder: "TIME", Help: "end the command after TIME, such as 90s; 0 is no limit",
		Project: ProjectMayNarrow, rank: zeroIsUnlimited, maxProjectRank: unlimited - 1,
		Type: duration(func(c *Config) *time.Duration { return &c.Policy.Limits.Timeout }),
	},
	{
		Key: "sandbox.limits.memory", Flag: "--memory", Variable: "ZUNO_SANDBOX_LIMITS_MEMORY",
		Placeholder: "SIZE", Help: "end the command if it needs over SIZE, such as 512M",
		Project: ProjectMayNarrow, rank: zeroIsUnlimited, maxProjectRank: unlimited - 1,
		Type: size(func(c *Config) *int64 { return &c.Policy.Limits.Memory }),
	},
	{
		Key: "sandbox.limits.pids", Flag: "--pids", Variable: "ZUNO_SANDBOX_LIMITS_PIDS",
		Placeholder: "COUNT", Help: "allow at most COUNT processes and threads at once",
		// More than the default cap would raise it.
		Project: ProjectMayNarrow, rank: zeroIsUnlimited, maxProjectRank: policy.DefaultPIDs,
		Type: count(func(c *Config) *int64 { return &c.Policy.Limits.PIDs }),
	},
	{
		Key: KeyDelegates, Help: "programs that macOS and Windows leave to a sandbox of their own",
		Type: delegates(func(c *Config) *[]Delegate { return &c.Delegates }),
	},
	{
		Key: KeyPermission, Flag: "--permission-mode", Variable: "ZUNO_PERMISSION_MODE",
		Placeholder: "MODE", Help: "when a person is asked before a command runs",
		Project: ProjectMayNarrow, rank: defaultInMiddle, zunoOnly: true,
		Type: choice[decide.PermissionMode](func(c *Config) *decide.PermissionMode { return &c.Permission }),
	},
	{
		Key: "permission.rules.shell", Help: "what to do with each simple command",
		Project: ProjectMayAdd, AddsUp: true,
		Type: rules(func(c *Config) *[]decide.RuleLayer { return &c.Rules.Shell }),
	},
	{
		Key: "permission.rules.read", Help: "what to do when a file tool reads a path",
		Project: ProjectMayAdd, AddsUp: true,
		Type: rules(func(c *Config) *[]decide.RuleLayer { return &c.Rules.Read }),
	},
	{
		Key: "permission.rules.edit", Help: "what to do when a file tool changes a path",
		Project: ProjectMayAdd, AddsUp: true,
		Type: rules(func(c *Config) *[]decide.RuleLayer { return &c.Rules.Edit }),
	},
	{
		Key: "permission.rules.git_metadata", Help: "what to do when a git command writes the repository's metadata",
		Project: ProjectMayAdd, AddsUp: true,
		Type: rules(func(c *Config) *[]decide.RuleLayer { return &c.Rules.GitMetadata }),
	},
	{
		Key: KeyAgentMode, Help: "the most that this agent may write",
		Project: ProjectMayNarrow, rank: defaultInMiddle, confines: isConfinedMode,
		Type: agentMode{},
	},
	{
		Key: "gitWrite", Help: "whether commands may write Git's metadata, as with --allow-git-write",
		ProfileOnly: true, Type: choice[Permit](func(c *Config) *Permit { return &c.Profile.GitWrite }),
	},
	{
		Key: "setUp", Help: "lines for /bin/sh, run inside the sandbox before the command", Placeholder: "export CI=1",
		ProfileOnly: true, Type: scriptLines(func(c *Config) *[]string { return &c.Profile.SetUp }),
	},
	{Key: KeyAgentMaxTokens, Help: "this agent's cap on output tokens, over the provider's", Placeholder: "32000", None: "null", Type: integer{}},
	{
		Key: KeyModel, Flag: "--model", Variable: "ZUNO_MODEL",
		Placeholder: "PROVIDER/MODEL", Help: "the model that answers prompts",
		zunoOnly: true, Type: modelName{},
	},
	{Key: ProviderPrefix + "transport", Help: "the family of protocols", Type: oneOf("openai")},
	{Key: KeySurface, Help: "the protocol; chat is the default with a baseURL", Type: oneOf("responses chat")},
	{Key: KeyProviderEnv, Help: "variables that may hold the key; no command sees them", Placeholder: "GATEWAY_KEY", Type: variableNames{}},
	{Key: KeyMaxAttempts, Help: "the most requests for one step", Placeholder: "3", Type: integer{}},
	{Key: KeyRecoveryWindow, Help: "milliseconds for all retries, from the first failure", Placeholder: "180000", Type: integer{}},
	{Key: KeyBaseURL, Help: "the API's root", Placeholder: "http://127.0.0.1:8787/v1", Type: baseURL{}},
	{Key: KeyAPIKey, Help: "the key, in place of env; if empty, none is sent", Placeholder: "KEY", Type: apiKey{}},
	{Key: KeyRequestTimeout, Help: "milliseconds for a whole request", Placeholder: "600000", None: "false", Type: integer{}},
	{Key: KeyHeaderTimeout, Help: "milliseconds until a response begins", Placeholder: "330000", None: "false", Type: integer{}},
	{Key: KeyChunkTimeout, Help: "milliseconds that a stream may be silent", Placeholder: "120000", Type: integer{}},
	{Key: KeyMaxTokens, Help: "the cap on output tokens, over the model's", Placeholder: "32000", None: "null", Type: integer{}},
	{Key: KeyReplay, Help: "whether a model gets its reasoning back between steps", Type: oneOf("off encrypted")},
	{Key: KeyReplayMaxAge, Help: "milliseconds for which reasoning is replayed", Placeholder: "86400000", Type: integer{}},
	{Key: KeyOutputLimit, Help: "the model's cap on output tokens", Placeholder: "32000", Type: integer{}},
	{Key: ModelsPrefix + AnyName + ".limit.context", Help: "the model's context size, which Zuno does not use", Placeholder: "200000", Type: integer{}},
}

func hasItems(v Value) bool { return len(v.Items) > 0 }

func isFirst(v Value) bool { return v.Choice == 0 }

func isConfinedMode(v Value) bool { return policy.Mode(v.Choice) != policy.DangerFullAccess }

func inOrder(v Value) int64 { return int64(v.Choice) }

// defaultInMiddle ranks three choices that are listed as default, narrowest, widest.
func defaultInMiddle(v Value) int64 { return [...]int64{1, 0, 2}[v.Choice] }

const unlimited = math.MaxInt64

func zeroIsUnlimited(v Value) int64 {
	return cmp.Or(int64(v.Duration), v.Number, unlimited)
}
