package audit

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/text/redact"
	"zuno/pkg/policy"
)

// Version is the format of the records that this package writes.
const Version = 1

// Text past these lengths, in bytes of JSON, is left out of a record.
const (
	maxCommand = 16 << 10
	maxField   = 4 << 10
)

// Surface is the way by which a command reached Zuno.
type Surface uint8

// The surfaces.
const (
	SurfaceRun Surface = iota
	SurfacePrompt
	SurfaceMCP
	SurfaceServe
	SurfaceACP
	SurfaceAgent
)

// Names implements [policy.Choice].
func (Surface) Names() []string  { return []string{"run", "prompt", "mcp", "serve", "acp", "agent"} }
func (s Surface) String() string { return policy.Name(s) }

// Outcome is what became of a command.
type Outcome uint8

// The outcomes.
const (
	Confined Outcome = iota
	Unconfined
	Delegated
	Denied
	// SecretSent is about a command that is running, and has a record of its own.
	SecretSent
	// DomainAllowed is too: the command may now reach a host that it could not at its start.
	DomainAllowed
)

// Names implements [policy.Choice].
func (Outcome) Names() []string {
	return []string{"confined", "unconfined", "delegated", "denied", "secret", "domain"}
}
func (o Outcome) String() string { return policy.Name(o) }

// Authority is what a command asked for, or was given.
type Authority struct {
	Mode       policy.Mode
	Network    policy.Network
	Backend    policy.Backend
	Permission decide.PermissionMode
	GitWrite   bool
}

// Record is one decision about one command. Its text is redacted, and then
// shortened, as it is written.
type Record struct {
	// Time is that of the append, if zero.
	Time      time.Time
	Surface   Surface
	Agent     string
	Command   []string
	Workspace string
	Outcome   Outcome
	Requested Authority

	// Effective, Grants and Kind are not written for a denial, under which nothing ran.
	Effective Authority
	Grants    []policy.Grant
	Kind      decide.Kind
	// AllowedBy names the layer, platform default or approval behind the outcome.
	AllowedBy string

	// Denial is why the command was denied.
	Denial *policy.Error
	// Target is what was refused to a running command, such as a host and port, or where a secret went.
	Target string
	// Secret is the name of the variable whose value was sent.
	Secret string

	// Redactor knows the values of scrubbed variables. If nil, credentials are
	// found by their shape alone.
	Redactor *redact.Redactor
}

// encode writes r as a JSON object that is still open, for seal to finish. It
// is on every command's start-up path, where encoding/json's first use costs
// more than the rest of the append.
func (r Record) encode() []byte {
	if r.Time.IsZero() {
		r.Time = time.Now()
	}
	if r.Redactor == nil {
		r.Redactor = redact.New(nil)
	}
	o := object{json: make([]byte, 0, 1024), redactor: r.Redactor}
	o.json = strconv.AppendInt(append(o.json, `{"v":`...), Version, 10)
	o.name("time", r.Time.UTC().Format("2006-01-02T15:04:05.000000Z"))
	o.name("surface", r.Surface.String())
	o.text("agent", r.Agent)
	o.command(r.Command)
	o.text("workspace", r.Workspace)
	o.name("outcome", r.Outcome.String())
	o.authority("requested", r.Requested)
	if r.Outcome != Denied {
		o.authority("effective", r.Effective)
		o.grants(r.Grants)
		o.name("resolutionKind", r.Kind.String())
	}
	o.text("allowedBy", r.AllowedBy)
	if r.Denial != nil {
		o.text("code", string(r.Denial.Code))
		o.text("detail", r.Denial.Detail)
	}
	o.text("secret", r.Secret)
	o.text("target", r.Target)
	if o.truncated {
		o.key("truncated")
		o.json = append(o.json, "true"...)
	}
	return o.json
}

// object is a JSON object being written.
type object struct {
	json      []byte
	redactor  *redact.Redactor
	truncated bool
}

func (o *object) key(key string) {
	if o.json[len(o.json)-1] != '{' {
		o.json = append(o.json, ',')
	}
	o.json = append(append(append(o.json, '"'), key...), `":`...)
}

// name adds a value that Zuno chose, which needs no escapes.
func (o *object) name(key, value string) {
	o.key(key)
	o.json = append(append(append(o.json, '"'), value...), '"')
}

// text adds a value from outside, unless it is empty.
func (o *object) text(key, value string) {
	if value != "" {
		o.key(key)
		o.quote(o.redactor.String(value), len(o.json)+maxField)
	}
}

func (o *object) command(args []string) {
	if len(args) > 0 {
		// Redacted as one text, since a label and its secret can be two arguments.
		args = strings.Split(o.redactor.String(strings.Join(args, "\x00")), "\x00")
	}
	o.list("command", args, maxCommand, func(arg string) string { return arg })
}

// list adds an array of about limit bytes at most. Each value goes through clean.
func (o *object) list(key string, values []string, limit int, clean func(string) string) {
	o.key(key)
	o.json = append(o.json, '[')
	limit += len(o.json)
	for i, value := range values {
		if len(o.json) >= limit {
			o.truncated = true
			break
		}
		if i > 0 {
			o.json = append(o.json, ',')
		}
		o.quote(clean(value), limit)
	}
	o.json = append(o.json, ']')
}

func (o *object) authority(key string, a Authority) {
	o.key(key)
	o.json = append(o.json, '{')
	o.name("mode", a.Mode.String())
	o.name("network", a.Network.String())
	o.name("backend", a.Backend.String())
	o.name("permission", a.Permission.String())
	o.key("gitWrite")
	o.json = append(strconv.AppendBool(o.json, a.GitWrite), '}')
}

// grants adds those that an [Authority] does not state, if there are any. Each has
// a limit of its own, so that a long list cannot push another out.
func (o *object) grants(grants []policy.Grant) {
	grants = slices.DeleteFunc(slices.Clone(grants), func(g policy.Grant) bool {
		return slices.Contains([]string{"mode", "network", "backend", "gitWrite"}, g.Name)
	})
	if len(grants) == 0 {
		return
	}
	o.key("grants")
	o.json = append(o.json, '{')
	for _, grant := range grants {
		o.list(grant.Name, grant.Values, maxField, o.redactor.String)
	}
	o.json = append(o.json, '}')
}

// quote adds a JSON string that a terminal only displays, and cuts it short
// when the object is limit bytes long.
func (o *object) quote(text string, limit int) {
	o.json = append(o.json, '"')
	for _, r := range text {
		if len(o.json) >= limit {
			o.truncated = true
			break
		}
		if r == '"' || r == '\\' {
			o.json = append(o.json, '\\')
		}
		o.json = appendVisible(o.json, r)
	}
	o.json = append(o.json, '"')
}

// appendVisible adds r, as a JSON escape unless it is a graphic character.
func appendVisible(json []byte, r rune) []byte {
	const digits = "0123456789abcdef"
	switch {
	case r >= ' ' && r <= '~' || strconv.IsGraphic(r):
		return utf8.AppendRune(json, r)
	case r == '\n':
		return append(json, `\n`...)
	}
	for _, unit := range utf16.AppendRune(nil, r) {
		json = append(json, '\\', 'u', digits[unit>>12], digits[unit>>8&15], digits[unit>>4&15], digits[unit&15])
	}
	return json
}
