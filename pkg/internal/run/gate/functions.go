package gate

import "zuno/pkg/internal/text/shellparse"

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
	r.later(func() { r.enter(function, input{}) })
}

func (r *reader) invoke(function *shellparse.Command, args []string, in input) {
	for i := range r.frames {
		if f := &r.frames[i]; f.function == function {
			if r.guards == f.entered.guards && r.exits == f.exits {
				f.repeats += 1 + r.endless - f.entered.endless
				f.forked = f.forked || r.forks > f.entered.forks
			}
			if f.repeats > 1 && f.forked {
				r.refuse("the function %s is a fork bomb", show(function.Name))
			}
			return
		}
	}
	if len(r.frames) >= maxNesting || !r.afford(len(function.Source)) {
		r.opaque = true // its commands were read where it was defined
		return
	}
	outer := r.get(argsVariable)
	r.set(argsVariable, args...)
	r.enter(function, in)
	r.set(argsVariable, outer...)
}

func (r *reader) enter(function *shellparse.Command, in input) {
	r.frames = append(r.frames, frame{function: function, entered: r.position, exits: r.exits})
	for _, body := range function.Bodies {
		r.list(body, in)
	}
	r.frames = r.frames[:len(r.frames)-1]
}
