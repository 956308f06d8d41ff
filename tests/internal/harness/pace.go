//go:build !vm

package harness

const slowness = 1
