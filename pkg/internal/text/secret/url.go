package secret

import "strings"

// hasSecretURL spots a password in a URL, and a URL that is itself the credential.
func hasSecretURL(text string) bool {
	for {
		_, rest, found := strings.Cut(text, "://")
		if !found {
			return false
		}
		text = rest
		if end := strings.IndexAny(rest, " \t\n"); end >= 0 {
			rest = rest[:end]
		}
		if next := strings.Index(rest, "://"); next >= 0 { // so that no byte is read for two URLs
			rest = rest[:next]
		}
		if secretURL(rest) {
			return true
		}
	}
}

// secretURL judges what follows a scheme.
func secretURL(url string) bool {
	host, path, _ := strings.Cut(url, "/")
	if at := strings.LastIndexByte(host, '@'); at >= 0 {
		user, password, _ := strings.Cut(host[:at], ":")
		if password != "" && !Placeholder(password) || opaque(user) && !strings.Contains(user, "%") {
			return true
		}
	}
	path, _, _ = strings.Cut(path, "?")
	posts := strings.Contains(url, "hook") || strings.HasPrefix(host, "hc-ping.") || strings.HasPrefix(host, "api.telegram.")
	for part := range strings.SplitSeq(path, "/") {
		// A commit or a checksum is longer than these 32 digits.
		key := part[strings.LastIndexByte(part, '-')+1:]
		if len(key) == 32 && opaque(key) || posts && (opaque(part) || part == "catch") || random(part) && !strings.HasSuffix(host, ".google.com") {
			return true
		}
	}
	return false
}
