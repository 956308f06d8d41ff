package filter

import (
	"strings"

	"zuno/pkg/internal/text/secret"
)

// findInURLs finds passwords, tokens given as the user, and keys in the path.
func (s *scanner) findInURLs() {
	for at := 0; ; {
		i := strings.Index(s.text[at:], "://")
		if i < 0 {
			return
		}
		at += i + len("://")
		url, _, _ := strings.Cut(s.text[at:], "://")
		if end := strings.IndexAny(url, " \t\r\n\"'<>\\`"); end >= 0 {
			url = url[:end]
		}
		s.findInURL(at, url)
	}
}

func (s *scanner) findInURL(start int, url string) {
	const shortestToken, shortestKey = 20, 16
	authority, path, _ := strings.Cut(url, "/")
	userEnd := strings.LastIndexByte(authority, '@')
	host := authority[userEnd+1:]
	if s.Project && isLocal(host) {
		return
	}
	if userEnd >= 0 {
		user, password, _ := strings.Cut(authority[:userEnd], ":")
		if s.isLiteral(user) && (len(user) >= shortestToken && !strings.ContainsAny(user, ".%@") || secret.In("://"+user+"@")) {
			s.found = append(s.found, span{start, start + len(user)})
		}
		if s.isLiteral(password) {
			s.found = append(s.found, span{start + userEnd - len(password), start + userEnd})
		}
	}
	if end := strings.IndexAny(path, "?#;)]},"); end >= 0 {
		path = path[:end]
	}
	if len(path) < shortestKey || !secret.In("://"+host+"/"+path) {
		return
	}
	start += len(authority) + 1
	for part := range strings.SplitSeq(path, "/") {
		if len(part) >= shortestKey && s.isLiteral(part) {
			s.found = append(s.found, span{start, start + len(part)})
		}
		start += len(part) + 1
	}
}

func (s *scanner) isLiteral(text string) bool {
	return !secret.Placeholder(text) && !strings.Contains(text, "${") && (!s.Shell || !strings.Contains(text, "$"))
}

// findPrivateKeys replaces what lies between a key's first line and its last.
func (s *scanner) findPrivateKeys() {
	for at := 0; ; {
		i := strings.Index(s.text[at:], "PRIVATE KEY")
		if i < 0 {
			return
		}
		at += i + len("PRIVATE KEY")
		rest, isEdge := strings.CutPrefix(strings.TrimPrefix(s.text[at:], " BLOCK"), "-----")
		if !isEdge || !strings.Contains(s.text[max(at-len("BEGIN ENCRYPTED PRIVATE KEY"), 0):at], "BEGIN") {
			continue
		}
		start := len(s.text) - len(rest)
		body, _, _ := strings.Cut(rest, "-----")
		if end := strings.IndexAny(body, `"'<`); end >= 0 {
			body = body[:end]
		}
		// The line breaks at either end stay, escaped or not.
		for _, edge := range [...]string{`\r`, `\n`} {
			body = strings.ReplaceAll(body, edge, "  ")
		}
		if key := strings.Trim(body, " \t\r\n\\"); key != "" {
			start += strings.Index(body, key)
			s.found = append(s.found, span{start, start + len(key)})
		}
	}
}
