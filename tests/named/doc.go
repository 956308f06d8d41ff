// Package named tests zuno start, run --in, ps and stop. Package blackbox runs its
// confinement cases and its tests of a Unix filter through a named sandbox too.
package named
