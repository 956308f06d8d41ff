package gate

import (
	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/run/gate/trace"
	"zuno/pkg/internal/text/shellparse"
)

// recursion follows shell functions. A fork bomb is one that, whatever
// happens, reaches itself more than once, and in another process.
type recursion struct {
	functions map[string]*shellparse.Command
	frames    []frame
	position
	// exits counts the return and exit commands met, any of which may end a recursion.
	exits int
}

// position counts what encloses the command being read.
type position struct {
	guards  int // conditions
	forks   int // pipelines and background jobs
	endless int // "while true" loops
}

type frame struct {
	function *shellparse.Command
	entered  position
	exits    int
	repeats  int
	forked   bool
}

func (r *reader) define(function *shellparse.Command) {
	if r.functions == nil {
		r.functions = map[string]*shellparse.Command{}
	}
	r.functions[function.Name] = function
	r.Deferred(func() { r.enter(function, trace.Input{}) })
}

func (r *reader) invoke(function *shellparse.Command, args []string, in trace.Input) {
	for i := range r.frames {
		if f := &r.frames[i]; f.function == function {
			if r.guards == f.entered.guards && r.exits == f.exits {
				f.repeats += 1 + r.endless - f.entered.endless
				f.forked = f.forked || r.forks > f.entered.forks
			}
			if f.repeats > 1 && f.forked {
				r.Refuse("the function %s is a fork bomb", argv.Quote(function.Name))
			}
			return
		}
	}
	if len(r.frames) >= trace.MaxNesting || !r.Spend(len(function.Source)) {
		r.Opaque = true // its commands were read where it was defined
		return
	}
	outer := r.Get(trace.ArgsVariable)
	r.Set(trace.ArgsVariable, args...)
	r.enter(function, in)
	r.Set(trace.ArgsVariable, outer...)
}

func (r *reader) enter(function *shellparse.Command, in trace.Input) {
	r.frames = append(r.frames, frame{function: function, entered: r.position, exits: r.exits})
	for _, body := range function.Bodies {
		r.list(body, in)
	}
	r.frames = r.frames[:len(r.frames)-1]
}
