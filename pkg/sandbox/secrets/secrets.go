// Package secrets makes [zuno/pkg/policy.Policy.Secrets] work. It links net/http and
// crypto/tls, which package sandbox alone does not.
package secrets

import (
	"zuno/pkg/internal/confine/intercept"
	"zuno/pkg/internal/confine/proxy"
)

// Enable lets this program's sandboxes use secrets. Call it once, before making any.
// Without it, a policy that has a secret is refused as unsupported.
func Enable() { proxy.NewInterceptor = intercept.New }
