// Package proxy tests allowed domains and ports with real clients, against
// loopback servers that it starts.
package proxy
