package redact

import "bytes"

const (
	keyBegin = "-----BEGIN "
	keyEnd   = "-----END "
	dashes   = "-----"

	maxKeyTitle  = 48  // as in "RSA PRIVATE KEY"
	minKeyLine   = 16  // base64 characters that no ordinary word has
	firstKeyLine = 32  // and that no name in code has
	maxKeyGap    = 256 // other bytes after which a key is taken to have been cut off
)

// keyBlock is the state inside a private key. Only what looks like the key is
// replaced, so a BEGIN line with no END cannot hide the text after it, and a key
// is still found when a log has put something before each line.
type keyBlock struct {
	gapLeft      int  // zero outside a key
	afterKeyPart bool // the last thing read was a part of the key
}

// privateKey matches the next part of a key, and returns the state after it.
func (s *scanner) privateKey(rest []byte) (keyBlock, match) {
	inside := keyBlock{maxKeyGap, true}
	v := s.keyBoundary(rest, keyBegin)
	if v > 0 {
		v = s.withKeyAhead(rest, v)
	}
	if v != none {
		return inside, match{length: v}
	}
	if s.key.gapLeft == 0 {
		return keyBlock{}, match{}
	}
	gap := 0
	if s.key.afterKeyPart {
		gap = lineBreak(rest)
	}
	if end := s.footer(rest, gap); end != none {
		return keyBlock{}, match{length: end}
	}
	if m := s.run(rest, gap, minKeyLine, base64Text); m.length != none {
		return inside, m
	}
	// The last line can be short. Its padding, or the END line, gives it away.
	if n := span(rest[gap:], base64Text, minKeyLine); n > 0 {
		line := rest[gap : gap+n]
		if n%4 == 0 && line[n-1] == '=' {
			return inside, match{length: verdict(gap + n)}
		}
		if end := s.footer(rest, gap+n+lineBreak(rest[gap+n:])); end != none {
			return keyBlock{}, match{length: end}
		}
	}
	return keyBlock{gapLeft: s.key.gapLeft - 1}, match{}
}

// withKeyAhead keeps the verdict on a BEGIN line only if a key follows, since
// code that reads keys has such lines too.
func (s *scanner) withKeyAhead(rest []byte, begin verdict) verdict {
	for at := int(begin); at < int(begin)+maxKeyGap; at++ {
		n := span(rest[at:], base64Text, firstKeyLine)
		if at += n; n == firstKeyLine {
			return begin
		}
		if at == len(rest) {
			return s.outOfInput()
		}
	}
	return none
}

// lineBreak counts the white space, real or escaped, that rest starts with. A
// backslash at the very end counts, so that the caller waits for more.
func lineBreak(rest []byte) (n int) {
	for n < min(len(rest), maxGap) {
		switch b := rest[n]; {
		case b == '\n' || b == '\r' || b == ' ' || b == '\t', b == '\\' && n+1 == len(rest):
			n++
		case b == '\\' && (rest[n+1] == 'n' || rest[n+1] == 'r'):
			n += 2
		default:
			return n
		}
	}
	return n
}

// footer matches rest up to the end of an END line that starts at from.
func (s *scanner) footer(rest []byte, from int) verdict {
	v := s.keyBoundary(rest[from:], keyEnd)
	if v > 0 {
		v += verdict(from)
	}
	return v
}

// keyBoundary matches the BEGIN or END line of a private key.
func (s *scanner) keyBoundary(rest []byte, opening string) verdict {
	if v := s.literal(rest, opening); v <= 0 {
		return v
	}
	n := len(opening) + span(rest[len(opening):], " ", maxKeyTitle)
	if n == len(rest) {
		return s.outOfInput()
	}
	if !bytes.Contains(rest[:n], []byte("PRIVATE KEY")) {
		return none
	}
	if v := s.literal(rest[n:], dashes); v <= 0 {
		return v
	}
	return verdict(n + len(dashes))
}
