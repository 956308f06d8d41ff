//go:build !darwin

package paths

// CacheHome is where caches go, counted from the home directory.
const CacheHome = ".cache"
