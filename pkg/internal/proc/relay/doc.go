// Package relay lends a command a pseudo-terminal in place of this process's own
// terminal, which a sandbox that outlives the command must never hold.
//
// Output is always copied. The real terminal keeps its modes and its input until the
// command wants them, so that a pager in the same pipeline works, and what is typed
// ahead of a short command is left for the shell.
package relay
