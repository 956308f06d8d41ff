// Package named keeps a warm sandbox in the background, under a name, and lets other
// processes of the same user run commands in it. It is for Linux.
//
// The holder is the process that has the sandbox. In the state directory, which every
// sandbox hides, it locks NAME.json and listens on NAME.sock. The lock alone says
// whether it lives, so listing and stopping work across versions and after a crash.
package named
