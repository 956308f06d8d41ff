// Package agents runs real coding agents against a scripted model: inside Zuno under their
// profiles, and outside it with the manual's settings for zuno mcp. `make test-agents` runs it.
package agents
