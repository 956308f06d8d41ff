//go:build vm

package harness

// slowness allows for an emulated guest on a busy host.
const slowness = 5
