package sandbox

import "zuno/pkg/internal/confine/trust"

// Launcher is what the trust check found of the program that builds sandboxes.
type Launcher = trust.Launcher

// Capabilities says which boundaries and conveniences depend on the kernel, and
// which of them this one gives.
type Capabilities struct {
	LandlockABI int      `json:"landlockABI"`
	Enforced    []string `json:"enforced"`
	NotEnforced []Gap    `json:"notEnforced"`
}

// Gap is something that this kernel cannot do.
type Gap struct {
	Name   string `json:"name"`
	Detail string `json:"detail"`
}
