package wire

// RefusalKind says what a command was refused.
type RefusalKind uint8

// The kinds of refusal.
const (
	RefusedSocket      RefusalKind = iota // the filter refused to create an IP socket
	RefusedRoute                          // a private network has no way out
	RefusedConnection                     // nothing listened on its 127.0.0.1
	RefusedIPv6                           // PID 1 drops this, or passes it on as RefusedSocket
	RefusedHostSocket                     // Target is the host's Unix socket: a path, or @NAME
	RefusedUnixSocket                     // this host allows only connected pairs
	RefusedDatagram                       // this kernel cannot confine a Unix datagram socket
	RefusedUnreadable                     // the broker cannot look into the process, to connect for it
	RefusedTrace                          // what --ptrace allows
	RefusedNamespace                      // a nested sandbox
	RefusedLimit                          // another process's resource limit
	RefusedGroupSignal                    // kill(0), where it would leave the sandbox
	RefusedCall                           // Target names something that no setting allows
)

// IsNetwork reports whether k is about IP.
func (k RefusalKind) IsNetwork() bool { return k <= RefusedConnection }

// Refusal is one such event, and the arguments of the process if they are known.
type Refusal struct {
	Kind   RefusalKind
	Target string
	Args   []string
}

func codeRefusal(c *codec, refusal *Refusal) {
	number(c, &refusal.Kind)
	text(c, &refusal.Target)
	list(c, &refusal.Args, text)
}

// Refused tells of a command's first refusal of the network, while it runs.
type Refused struct {
	ID      ID
	Refusal Refusal
}

func (*Refused) kind() kind { return kindRefused }

func (m *Refused) code(c *codec) {
	number(c, &m.ID)
	codeRefusal(c, &m.Refusal)
}
