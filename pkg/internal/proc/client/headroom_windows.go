package client

// CheckHeadroom returns nil, since Windows has no such limits.
func CheckHeadroom() error { return nil }
