// Package filter tests filtered files, shown settings, globs, and covering a path
// again when the host replaces it.
package filter
