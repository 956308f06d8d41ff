package redact

import (
	"bytes"

	"zuno/pkg/internal/text/secret"
)

// token matches one of the shapes of package secret.
func (s *scanner) token(at int) match {
	rest := s.in[at:]
	for _, shape := range secret.Shapes() {
		if shape.Prefix[0] != rest[0] {
			continue
		}
		prefix := s.literal(rest, shape.Prefix)
		if prefix == none || !startsWord(s.in[at-history:at], shape) {
			continue
		}
		if prefix == undecided {
			return match{length: undecided}
		}
		m := s.run(rest, len(shape.Prefix), shape.Length, shape.Body)
		if m.length > 0 && isSample(rest[len(shape.Prefix):m.length]) {
			continue
		}
		if m.length > 0 && shape.Prefix == secret.JWTPrefix {
			m.length = s.jwtHeader(rest)
			m.hasTail = m.length > 0
		}
		if m.length != none {
			return m
		}
	}
	return match{}
}

// jwtHeader tells a JWT, whose header ends in a dot, from other JSON in base64.
func (s *scanner) jwtHeader(rest []byte) verdict {
	switch n := span(rest, secret.Word, MaxHeld); {
	case n == MaxHeld:
		return none
	case n == len(rest):
		return s.outOfInput()
	case rest[n] == '.':
		return verdict(n)
	}
	return none
}

// startsWord reports whether a token can follow before. Inside a word or a
// checksum its prefix may occur by chance, above all a short one.
func startsWord(before []byte, shape secret.Shape) bool {
	word := secret.Alphanumeric
	if len(shape.Prefix) <= 3 {
		word = secret.Word
	}
	n := len(before)
	switch last := before[n-1]; {
	case !word.Has(last), before[n-2] == '\\', before[n-3] == '%': // as in \n and %3D
		return true
	case last == 'm' || last == 'K': // a terminal's colour or erase sequence
		return bytes.HasSuffix(bytes.TrimRight(before[:n-1], "0123456789;"), []byte("\x1b["))
	}
	return false
}
