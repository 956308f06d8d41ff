package gate

import (
	"strings"
	"unicode/utf8"
)

// match reports whether text matches a rule's pattern, in which * is any text,
// ? is any one character, and all else is literal.
//
// It keeps a bit for each place in the pattern that the text so far can reach,
// so it reads the text once and never backtracks.
func match(pattern, text string) bool {
	head := literalHead(pattern)
	text, ok := strings.CutPrefix(text, head)
	if pattern = pattern[len(head):]; !ok || pattern == "" || pattern == "*" {
		return ok && (pattern != "" || text == "")
	}
	const wordBits = 64
	type places struct {
		byByte                            [256]uint64 // those that this byte moves on from
		anyCharacter, star, inside, alive uint64
	}
	words := make([]places, len(pattern)/wordBits+1)
	end := 0
	for _, c := range []byte(pattern) {
		w, bit := &words[end/wordBits], uint64(1)<<(end%wordBits)
		switch c {
		case '*':
			w.star |= bit
			continue
		case '?':
			w.anyCharacter |= bit
			words[(end+1)/wordBits].inside |= 1 << ((end + 1) % wordBits)
		default:
			w.byByte[c] |= bit
		}
		end++
	}
	words[0].alive = 1
	for _, c := range []byte(text) {
		var carry uint64
		for i := range words {
			w := &words[i]
			moves, stays := w.byByte[c], w.star
			if utf8.RuneStart(c) {
				moves |= w.anyCharacter
			} else {
				stays |= w.inside
			}
			moves &= w.alive
			w.alive, carry = moves<<1|carry|w.alive&stays, moves>>(wordBits-1)
		}
	}
	return words[end/wordBits].alive>>(end%wordBits)&1 == 1
}

func literalHead(pattern string) string {
	if i := strings.IndexAny(pattern, "*?"); i >= 0 {
		return pattern[:i]
	}
	return pattern
}
