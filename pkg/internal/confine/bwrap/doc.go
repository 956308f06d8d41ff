// Package bwrap builds a Linux sandbox with the system's bubblewrap: it checks
// that the launcher can be trusted, turns a layout into its arguments, starts
// it, and works out why if it fails.
package bwrap
