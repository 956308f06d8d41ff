package config

import "strings"

// AnyName is the part of a key that matches every name.
const AnyName = "*"

// What a name that matches [AnyName] may be.
const (
	NameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	LongestName    = 64
)

// LongestModelName bounds a model's name, which may hold any character.
const LongestModelName = 256

// The keys that code outside the table refers to.
const (
	KeyMode          = "sandbox.mode"
	KeyNetwork       = "sandbox.network"
	KeyBackend       = "sandbox.backend"
	KeyOnUnavailable = "sandbox.onUnavailable"
	KeyWritableRoots = "sandbox.writableRoots"
	KeyPermission    = "permission.mode"
	KeyAgentMode     = "agent." + AnyName + ".mode"
	KeyDelegates     = "sandbox.delegates"

	keyHiddenPaths    = "sandbox.hiddenPaths"
	keyAllowedDomains = "sandbox.allowedDomains"
	keyDeniedDomains  = "sandbox.deniedDomains"
	keySecrets        = "sandbox.secrets"
	keyHostPorts      = "sandbox.hostPorts"
	keyCredentials    = "sandbox.credentials"
	keyPtrace         = "sandbox.ptrace"
)

// ModelsPrefix is the section whose members are named after models.
const ModelsPrefix = ProviderPrefix + "models."

// The keys of models and providers.
const (
	ProviderPrefix = "provider." + AnyName + "."
	optionsPrefix  = ProviderPrefix + "options."

	KeyModel          = "model"
	KeyAgentMaxTokens = "agent." + AnyName + ".maxTokens"
	KeySurface        = ProviderPrefix + "surface"
	KeyProviderEnv    = ProviderPrefix + "env"
	KeyMaxAttempts    = ProviderPrefix + "retry.max_attempts"
	KeyRecoveryWindow = ProviderPrefix + "retry.recovery_window_ms"
	KeyBaseURL        = optionsPrefix + "baseURL"
	KeyAPIKey         = optionsPrefix + "apiKey"
	KeyRequestTimeout = optionsPrefix + "timeout"
	KeyHeaderTimeout  = optionsPrefix + "headerTimeout"
	KeyChunkTimeout   = optionsPrefix + "chunkTimeout"
	KeyMaxTokens      = optionsPrefix + "maxTokens"
	KeyReplay         = optionsPrefix + "reasoningReplay"
	KeyReplayMaxAge   = optionsPrefix + "reasoningReplayMaxAge"
	KeyOutputLimit    = ModelsPrefix + AnyName + ".limit.output"
)

// WithEntry fills the wildcards of key in. An entry for two is PROVIDER/MODEL.
func WithEntry(key, entry string) string {
	first, second, _ := strings.Cut(entry, "/")
	return strings.Replace(strings.Replace(key, AnyName, first, 1), AnyName, second, 1)
}
