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
			return e, match{}
		}
		if e.gap > 0 {
			return expectation{}, s.run(rest, 0, e.label.length, e.label.body)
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

func announced(before []byte) expectation {
	if endsWith(before, urlMark) {
		return expectation{kind: urlUser}
	}
	for i := range labels {
		l := &labels[i]
		if endsWith(before, l.text) &&
			(!l.scheme || endsWith(bytes.TrimRight(before[:len(before)-len(l.text)], separators), "authorization")) {
			return expectation{kind: labelledSecret, label: l}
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
	return match{length: verdict(max(0, bytes.LastIndexByte(rest[:n], '@')))}
}
