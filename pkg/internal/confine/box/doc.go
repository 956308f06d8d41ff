// Package box runs a [plan.Plan] in a sandbox, or behind zuno-guard if its policy
// is not confined. Package sandbox is its public face.
//
// A launch has two phases, so that the caller's own work can overlap the
// milliseconds that the launcher takes:
//
//	pending, err := box.Begin(plan, options) // start the launcher, and give it the layout
//	...                                      // the caller's work
//	prepared, err := pending.Ready()         // wait for the sandbox
//	result, err := prepared.Run(ctx)         // release the command
//
// [Begin] builds a sandbox for one command. A [Warm] one serves many.
package box
