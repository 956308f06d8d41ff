package tools

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/policy"
)

// Definition describes a tool to a model.
type Definition struct {
	Name, Description string
	// Schema is the JSON Schema of the arguments.
	Schema json.RawMessage
	// ResultSchema is that of [Result.Shell], for the tool that sets it.
	ResultSchema json.RawMessage
	// ReadOnly means that no call changes the user's files.
	ReadOnly bool
	// Networked means that a call may reach other machines.
	Networked bool
}

const pathProperty = `"path":{"type":"string","description":"Absolute, or relative to the workspace."}`

func object(properties, required string) json.RawMessage {
	return json.RawMessage(`{"type":"object","properties":{` + properties + `},"required":[` + required + `],"additionalProperties":false}`)
}

// Definitions lists the tools, with what the policy allows them. A read-only
// agent has none that writes. An error means that the agent can run nothing.
func (b Box) Definitions() ([]Definition, error) {
	outcome, err := b.Runner.Try(b.Agent)
	if err != nil {
		return nil, err
	}
	p := runner.Described(outcome.Apply(b.Runner.Settings().Policy))
	workspace, err := b.Runner.Workspace()
	if err != nil {
		return nil, err
	}
	files := describeFiles(p, workspace)
	readOnly := outcome.Mode == policy.ReadOnly
	definitions := []Definition{{
		Name: Shell, ReadOnly: readOnly && outcome.Kind == decide.Confined,
		Networked: isNetworked(p), ResultSchema: json.RawMessage(shellResultSchema),
		Description: "Run a shell command, and get its output and exit code. " + describeShell(p, workspace, files) +
			describeSyntax() + " Each call starts a new shell with no stdin; background processes keep running. Long output keeps its head and tail.",
		Schema: object(fmt.Sprintf(`"command":{"type":"string","description":"The script to run."},`+
			`"timeout":{"type":"number","description":"Seconds until the command and all that it started are ended. Default %v."},`+
			`"workdir":{"type":"string","description":"Where to start: absolute, or relative to the workspace."}`, defaultTimeout.Seconds()), `"command"`),
	}, {
		Name: Read, ReadOnly: true, Schema: object(pathProperty, `"path"`),
		Description: "Read a text file. A long one keeps its head and tail. Credentials in it are redacted. The workspace is " + workspace + ".",
	}}
	if readOnly {
		return definitions, nil
	}
	return append(definitions, Definition{
		Name: Write, Description: "Create or replace a text file, and any missing directories. " + files,
		Schema: object(pathProperty+`,"content":{"type":"string","description":"The whole new content."}`, `"path","content"`),
	}, Definition{
		Name: Edit, Description: "Replace one piece of a text file. " + files,
		Schema: object(pathProperty+`,"old":{"type":"string","description":"Text that occurs exactly once."},`+
			`"new":{"type":"string","description":"What takes its place."}`, `"path","old","new"`),
	}), nil
}

func describeFiles(p policy.Policy, workspace string) string {
	switch p.Mode {
	case policy.DangerFullAccess:
		return "Every file of the user's is within reach."
	case policy.ReadOnly:
		return "Files can be read but not written. The user's home and credentials are hidden."
	default:
		return fmt.Sprintf("Only %s can be written, and there not %s. The user's home and credentials are hidden; ~ is the sandbox's own.",
			strings.Join(append([]string{workspace}, p.WritableRoots...), ", "),
			strings.Join(slices.Concat([]string{".git", ".zuno", ".agents", "editors' and agents' settings", "Git's hooks"}, p.ProtectedPaths, p.HiddenPaths), ", "))
	}
}

func describeSyntax() string {
	if runtime.GOOS == "windows" {
		return " This is Windows. The shell is " + filepath.Base(runner.Shell()) + "."
	}
	return ""
}

func describeShell(p policy.Policy, workspace, files string) string {
	if !p.Confined() {
		return "It runs UNCONFINED on the user's machine, in " + workspace + ", and may need the user's approval."
	}
	text := "It runs in a sandbox, in " + workspace + ". " + files + " /tmp is private and writable. " + describeNetwork(p) + describeOtherGrants(p)
	if p.Mode == policy.WorkspaceWrite {
		text += " To commit or otherwise write Git's metadata, send only plain git commands in the call; that may need approval."
	}
	return text + " When the sandbox refuses something, tell the user what was needed instead of working around it."
}

// describeOtherGrants lists the grants that have no sentence of their own, so
// that a new setting is never left out.
func describeOtherGrants(p policy.Policy) string {
	hasSentence := []string{
		"mode", "network", "writableRoots", "protectedPaths", "hiddenPaths",
		"allowedDomains", "deniedDomains", "secrets", "publishPorts", "hostPorts", "allowedSockets",
	}
	var others []string
	for _, grant := range p.Grants() {
		if !slices.Contains(hasSentence, grant.Name) {
			others = append(others, grant.Label+": "+strings.Join(grant.Values, ", "))
		}
	}
	if len(others) == 0 {
		return ""
	}
	return " Other settings are " + strings.Join(others, "; ") + "."
}

// isNetworked also counts access to a server on the host, which may pass a request on.
func isNetworked(p policy.Policy) bool {
	return !p.Confined() || p.Network == policy.NetworkAllow || p.Proxied() || len(p.HostPorts)+len(p.AllowedSockets) > 0
}

func describeNetwork(p policy.Policy) string {
	const private, proxy = "It has a private 127.0.0.1", "through the proxy in HTTPS_PROXY"
	var text strings.Builder
	var hosts, secrets []string
	for _, entry := range p.Secrets {
		name, host, _ := strings.Cut(entry, "@")
		hosts, secrets = append(hosts, host), append(secrets, "$"+name+" for "+host)
	}
	switch {
	case len(p.AllowedDomains) > 0 || len(p.Secrets) > 0 && p.Network != policy.NetworkAllow:
		fmt.Fprintf(&text, "%s, and %s reaches only %s (ports 80 and 443, unless one is given).", private, proxy, strings.Join(slices.Concat(p.AllowedDomains, hosts), ", "))
	case p.Proxied():
		fmt.Fprintf(&text, "%s, and reaches public hosts only %s.", private, proxy)
	case p.EffectiveNetwork() == policy.NetworkAllow:
		text.WriteString("It has the host's network.")
	case p.EffectiveNetwork() == policy.NetworkLoopback:
		text.WriteString(private + " and no other network.")
	default:
		text.WriteString("It has no network.")
	}
	if p.Proxied() && len(p.DeniedDomains) > 0 {
		fmt.Fprintf(&text, " The proxy refuses %s.", strings.Join(p.DeniedDomains, ", "))
	}
	if len(secrets) > 0 {
		fmt.Fprintf(&text, " These stand for credentials, and work in a request's headers or query: %s.", strings.Join(secrets, ", "))
	}
	for _, m := range p.HostPorts {
		fmt.Fprintf(&text, " Its 127.0.0.1:%d leads to the host's port %d.", m.Sandbox, m.Host)
	}
	for _, m := range p.PublishPorts {
		fmt.Fprintf(&text, " The user reaches a server on its port %d at 127.0.0.1:%d.", m.Sandbox, m.Host)
	}
	if len(p.AllowedSockets) > 0 {
		fmt.Fprintf(&text, " It can connect to the Unix sockets %s.", strings.Join(p.AllowedSockets, ", "))
	}
	return text.String()
}
