package redact

import (
	"bytes"
	"strings"

	"zuno/pkg/internal/text/secret"
)

// label is text, in either case, that announces a secret of at least length bytes.
// Labels are recognised by looking back, so the writer never holds one back.
type label struct {
	text   string
	length int
	body   secret.Alphabet
	// scheme means that it counts only in an authorization header.
	scheme bool
}

const (
	base64Text secret.Alphabet = "+/="
	headerText secret.Alphabet = "+/=-_.~"

	separators = " \t\x00=:\"'\\"
	maxGap     = 32 // separators between a label and its secret
	urlMark    = "://"
)

var labels = [...]label{
	{"bearer", 1, headerText, true}, {"basic", 1, headerText, true}, {"token", 1, headerText, true},
	{"bearer", 20, headerText, false}, {"_authtoken", 16, headerText, false},
	{"secret_access_key", 40, base64Text, false}, {"secret-access-key", 40, base64Text, false},
	{"secret access key", 40, base64Text, false}, {"secretaccesskey", 40, base64Text, false},
	{"aws_secret_key", 40, base64Text, false}, {"accountkey", 40, base64Text, false},
	{"session_token", 40, base64Text, false}, {"sessiontoken", 40, base64Text, false},
}

// expectation is what the text so far has announced.
type expectation struct {
	kind  expectationKind
	label *label
	gap   int
	// header means that the label is written as in HTTP, where any word may be the secret.
	header bool
}

type expectationKind uint8

const (
	nothing expectationKind = iota
	labelledSecret
	urlUser
	urlPassword
)

// labelled matches a secret that was announced, and says what to expect next.
func (s *scanner) labelled(at int) (expectation, match) {
	e, rest := s.expect, s.in[at:]
	if e.kind == nothing && s.filter[trigram(s.in[at-trigramSize:])]&endsLabel != 0 {
		e = announced(s.in[at-history : at])
	}
	switch b := rest[0]; e.kind {
	case labelledSecret:
		if strings.IndexByte(separators, b) >= 0 && e.gap < maxGap {
			e.gap++
			e.header = e.header && b == ' '
			return e, match{}
		}
		if e.gap > 0 {
			return expectation{}, s.afterLabel(rest, e)
		}
	case urlUser:
		if b == ':' {
			return expectation{kind: urlPassword}, match{}
		}
		if inAuthority(b) {
			return e, match{}
		}
	case urlPassword:
		return expectation{}, s.password(rest)
	case nothing:
	}
	return expectation{}, match{}
}

// afterLabel matches a secret, unless it is the code or prose around one.
func (s *scanner) afterLabel(rest []byte, e expectation) match {
	const enough = 64
	switch n := span(rest, e.label.body, enough); {
	case n == enough:
	case n == len(rest) && !s.final:
		return match{length: undecided}
	case stock(string(rest[:n])) || secret.Placeholder(string(rest[:n])) || !e.header && isIdentifier(rest[:n]):
		return match{}
	}
	return s.run(rest, 0, e.label.length, e.label.body)
}

func announced(before []byte) expectation {
	if endsWith(before, urlMark) {
		return expectation{kind: urlUser}
	}
	for i := range labels {
		l := &labels[i]
		if !endsWith(before, l.text) {
			continue
		}
		start := len(before) - len(l.text)
		if name := bytes.TrimRight(before[:start], separators); !l.scheme || endsWith(name, "authorization") {
			return expectation{kind: labelledSecret, label: l, header: l.scheme && bytes.ContainsAny(before[len(name):start], ":=")}
		}
	}
	return expectation{}
}

func endsWith(text []byte, suffix string) bool {
	n := len(text) - len(suffix)
	return n >= 0 && text[len(text)-1]|0x20 == suffix[len(suffix)-1]|0x20 && bytes.EqualFold(text[n:], []byte(suffix))
}

func inAuthority(b byte) bool {
	return b > ' ' && b != '/' && b != '"' && b != '<' && b != '>' && b != '`'
}

// password matches up to the last @ of a URL's authority. Without one, it is a port.
func (s *scanner) password(rest []byte) match {
	n := 0
	for n < min(len(rest), MaxHeld) && inAuthority(rest[n]) {
		n++
	}
	switch {
	case n == MaxHeld: // no port is this long
		return match{MaxHeld, headerText + "%", true}
	case n == len(rest) && !s.final:
		return match{length: undecided}
	}
	at := bytes.LastIndexByte(rest[:n], '@')
	if at < 0 || isCode(string(rest[:at])) || bytes.HasPrefix(rest[at:n], []byte("@sha256:")) { // an image's tag and digest
		return match{}
	}
	return match{length: verdict(at)}
}
