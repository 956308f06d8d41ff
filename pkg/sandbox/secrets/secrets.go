// Package secrets makes [zuno/pkg/policy.Policy.Secrets] work. It links net/http and
// crypto/tls, so a program asks for it:
//
//	import _ "zuno/pkg/sandbox/secrets"
//
// Without it, a policy that has a secret is refused as unsupported.
package secrets

import (
	"zuno/pkg/internal/confine/intercept"
	"zuno/pkg/internal/confine/proxy"
)

func init() { proxy.NewInterceptor = intercept.New }
