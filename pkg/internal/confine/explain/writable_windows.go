package explain

// writable is false: Windows has no sandbox that could have refused a write.
func writable(string) bool { return false }
