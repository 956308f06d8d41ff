// Package secrets tests --secret with real clients, against loopback servers that it starts.
package secrets
