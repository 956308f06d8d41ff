package redact

import (
	"bytes"
	"strings"

	"zuno/pkg/internal/text/secret"
)

// This file tells source code and prose from the secrets that they resemble.

// stockWords are what samples and local set-ups make their passwords from. Where
// one starts another, the longer comes first.
const stockWords = "passwords password passwd passphrase pass pwd pw secrets secret tokens token key credentials creds api access auth jwt " +
	"username user login header value string your my the some here goes insert change replace me it this placeholder redacted hidden " +
	"testing test development dev production prod staging local host example sample dummy fake foo bar baz default env not needed " +
	"administrator admin root guest postgresql postgres mysql mariadb mongodb mongo redis rabbitmq minio elastic keycloak database db proxy " +
	"disabled required optional undefined null github"

// stock reports whether text is made of such words alone.
func stock(text string) bool {
	text = strings.ToLower(text)
	for {
		if text = strings.TrimLeft(text, "_-.:$/+=~ "); text == "" {
			return true
		}
		before := len(text)
		for word := range strings.SplitSeq(stockWords, " ") {
			if rest, found := strings.CutPrefix(text, word); found {
				text = rest
				break
			}
		}
		if len(text) == before {
			return false
		}
	}
}

// isWord reports whether text could be in a dictionary.
func isWord(text string) bool {
	const longest = 13
	lower := strings.ToLower(text)
	if len(text) > longest || text[1:] != lower[1:] && text != strings.ToUpper(text) {
		return false
	}
	var vowels, rare, consonants int
	for _, letter := range lower {
		switch consonants++; {
		case strings.ContainsRune("aeiouy", letter):
			vowels, consonants = vowels+1, 0
		case letter < 'a' || letter > 'z' || consonants > 4:
			return false
		case strings.ContainsRune("jqxz", letter):
			rare++
		}
	}
	return vowels*4 >= len(text) && rare <= 1
}

// followsSecretName reports whether before ends as in PASSWORD= or "token": ".
func followsSecretName(before []byte) bool {
	name := bytes.TrimRight(before, separators)
	start := len(name)
	for start > 0 && secret.Dotted.Has(name[start-1]) {
		start--
	}
	return secret.Announces(string(name[start:]))
}

// followsPasswordOption reports whether before ends as in `mysql -p` or `curl -u me:`.
func followsPasswordOption(before []byte) bool {
	const between = " =\x00" // the audit log has a NUL between arguments
	before = bytes.TrimRight(before, `'"`)
	start := bytes.LastIndexAny(before, between) + 1
	if !bytes.HasSuffix(before, []byte(":")) {
		return string(before[start:]) == "-p"
	}
	before = before[:max(0, start-1)]
	option := string(before[bytes.LastIndexAny(before, between)+1:])
	return strings.HasPrefix(option, "-") && (strings.HasSuffix(option, "u") || strings.HasSuffix(option, "user"))
}

// isCode reports whether what stands as a URL's password is a field of a template,
// a part of a regular expression, a sample, or a port and what follows it.
func isCode(password string) bool {
	if port := strings.TrimLeft(password, "0123456789"); port != password && port != "" && strings.ContainsAny(port[:1], "?,;')") {
		return true
	}
	for _, piece := range [...]string{"[^", "(.*", "(.+", `\w+`, `\S+`} {
		if strings.Contains(password, piece) {
			return true
		}
	}
	// The user's field may have had a colon of its own, as in ${NAME:-default}.
	if i := strings.LastIndexByte(password, '{'); i >= 0 && strings.HasSuffix(password, "}") {
		_, fallback, _ := strings.Cut(password[i:len(password)-1], ":-")
		return secret.Placeholder(password[i:]) || fallback != "" && stock(fallback)
	}
	return secret.Placeholder(password) || stock(password)
}

// isIdentifier reports whether text is words, in any of the styles of source code.
func isIdentifier(text []byte) bool {
	capitals := 0
	for i := 1; i < len(text); i++ {
		if text[i-1] >= 'a' && text[i-1] <= 'z' && text[i] >= 'A' && text[i] <= 'Z' {
			capitals++
		}
	}
	return capitals*6 <= len(text) && !bytes.ContainsAny(text, "0123456789") && !bytes.HasSuffix(text, []byte("="))
}

// isSample reports whether the start of a token's body is words, or a row of x.
func isSample(body []byte) bool {
	return len(bytes.Trim(body, "xX-_")) == 0 || bytes.HasSuffix(body, []byte("EXAMPLE")) ||
		bytes.ContainsAny(body, "-_") && len(bytes.Trim(body, "abcdefghijklmnopqrstuvwxyz-_")) == 0
}
