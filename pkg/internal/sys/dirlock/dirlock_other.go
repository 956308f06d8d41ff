//go:build !linux

package dirlock

// IsMarked is false: Seatbelt keeps a command from making the directory at all.
func IsMarked(string) bool { return false }

// Board is always nil here, and so empty.
type Board struct{}

// OpenBoard returns nil.
func OpenBoard(string) *Board { return nil }

// Post does nothing.
func (*Board) Post(string) {}

// Withdraw does nothing.
func (*Board) Withdraw(string) {}

// Has is false.
func (*Board) Has(string) bool { return false }

// Close does nothing.
func (*Board) Close() {}
