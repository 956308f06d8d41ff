//go:build unix

package runner

func systemShell(string) string { return "/bin/sh" }
