//go:build !linux

package drafts

import "zuno/pkg/internal/confine/draft"

// List needs Linux.
func List(Request) (int, error) { return 0, draft.Unsupported() }

// Diff needs Linux.
func Diff(Request) (int, error) { return 0, draft.Unsupported() }

// ApplyNothing needs Linux.
func ApplyNothing(Request) (bool, error) { return false, draft.Unsupported() }

// Apply needs Linux.
func Apply(Request) (int, error) { return 0, draft.Unsupported() }

// Undo needs Linux.
func Undo(Request) (int, error) { return 0, draft.Unsupported() }

// Drop needs Linux.
func Drop(Request) (int, error) { return 0, draft.Unsupported() }

// Review needs Linux.
func Review(Request) (int, error) { return 0, draft.Unsupported() }
