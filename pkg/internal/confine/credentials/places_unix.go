//go:build unix

package credentials

func addWindowsCredentials(func(string, []string)) {}
