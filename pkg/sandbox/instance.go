package sandbox

import (
	"os"
	"sync"
	"sync/atomic"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/proc/client"
	"zuno/pkg/policy"
)

// instance is one built sandbox, or one guard. A one-shot run is an instance
// with a single command.
type instance struct {
	policy     policy.Policy
	options    client.Options
	layout     *layout.Layout
	supervisor client.Supervisor
	gateway    *gateway
	// reopenable files were known when it was built, so that commands can open
	// them again as /dev/stdout and its kin.
	reopenable [3]*os.File

	lastEnvironment atomic.Pointer[environment]

	checking  sync.Mutex
	tripwires func(*Result)
}

// pendingSupervisor has not yet been told what its commands may see.
type pendingSupervisor interface {
	// Finish returns once it is ready. Commands may open stdio again, through
	// /dev/stdout and its kin.
	Finish(l *layout.Layout, stdio [3]*os.File) (client.Supervisor, error)
	Abandon()
}

// unconfined is a supervisor whose commands see everything.
type unconfined struct{ *client.PendingGuard }

func beginUnconfined(options client.Options) (pendingSupervisor, error) {
	guard, err := client.StartGuard(options)
	return unconfined{guard}, err
}

func (u unconfined) Finish(*layout.Layout, [3]*os.File) (client.Supervisor, error) {
	return u.PendingGuard.Finish()
}

// build makes an instance. Once the policy is laid out it calls connect, which
// returns the files to make reopenable, and then meanwhile, while the supervisor
// starts.
func build(p policy.Policy, options client.Options, connect func(*instance) ([3]*os.File, error), meanwhile func(*instance)) (*instance, error) {
	var err error
	if options.Helpers, err = layout.HelperDir(p); err != nil {
		return nil, policy.AsError(err)
	}
	gateway, err := planGateway(p)
	if err != nil {
		return nil, err
	}
	options.Listen, options.Publishes = gateway.innerPorts(), len(gateway.publish) > 0
	in := &instance{policy: p, options: options, gateway: gateway}
	pending, launchErr := begin(p, options)
	// A fault in the request outranks a host that cannot confine, since only
	// the second may lead to a fallback.
	if in.layout, err = layOut(p, layout.Open); err == nil {
		in.reopenable, err = connect(in)
	}
	switch {
	case err != nil && launchErr == nil:
		pending.Abandon()
	case err == nil && launchErr != nil:
		err = launchErr
	case err == nil:
		meanwhile(in)
		in.supervisor, err = pending.Finish(in.layout, in.reopenable)
	}
	if err == nil {
		if err = gateway.start(in.supervisor); err != nil {
			in.supervisor.Close()
			gateway.stop()
		}
	}
	if err != nil {
		if in.layout != nil {
			in.layout.Cache.Close()
		}
		return nil, policy.AsError(err)
	}
	in.tripwires = arm(p, in.layout)
	return in, nil
}

// connect makes c's streams, which is the half of preparing it that can fail.
func (in *instance) connect(c *Command) (*PreparedCommand, error) {
	output := c.keepOutput(in.policy)
	streams, err := openStreams(c, in)
	if err != nil {
		return nil, policy.AsError(err)
	}
	return &PreparedCommand{instance: in, streams: streams, extra: c.ExtraFiles, output: output, onDenial: c.OnDenial}, nil
}

// describe is the other half: it works out what to ask the supervisor for.
func (in *instance) describe(c *Command, prepared *PreparedCommand) {
	request, stdio := c.request(in.policy, in.layout), prepared.streams.child
	request.Env = in.environmentFor(c.Env, request.Dir, c.Args)
	request.Foreground = c.Foreground && in.options.SharedGroup
	request.TakeTerminal = request.Foreground && in.policy.Confined() && c.isInteractiveShell() && isInFront(stdio[0]) && isInFront(stdio[1])
	request.Env = in.gateway.advertise(request.Env)
	prepared.request = request
	if c.Meanwhile != nil {
		c.Meanwhile()
	}
}

// check adds what the tripwires find to result.
func (in *instance) check(result *Result) {
	in.checking.Lock()
	defer in.checking.Unlock()
	in.tripwires(result)
}

// close ends every process, and then checks what they left.
func (in *instance) close(result *Result) {
	in.supervisor.Close()
	in.gateway.stop()
	in.layout.Cache.Close()
	in.check(result)
}
