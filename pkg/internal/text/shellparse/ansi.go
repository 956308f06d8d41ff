package shellparse

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// ansiQuotes reads what follows $'.
func (p *parser) ansiQuotes(b *builder) {
	start := p.pos
	for ; p.pos < len(p.src); p.pos++ {
		switch p.src[p.pos] {
		case '\\':
			p.pos++
		case '\'':
			b.literal(decodeEscapes(p.src[start:p.pos]), true)
			p.pos++
			return
		}
	}
	p.fail(start-1, "no closing '")
}

// decodeEscapes decodes the inside of $'...' as bash does in a UTF-8 locale,
// where a NUL ends the string.
func decodeEscapes(text string) string {
	var out []byte
	for text != "" {
		if text[0] == '\\' && len(text) > 1 {
			out, text = appendEscape(out, text[1:])
		} else {
			out, text = append(out, text[0]), text[1:]
		}
	}
	decoded, _, _ := strings.Cut(string(out), "\x00")
	return decoded
}

// appendEscape decodes the escape at the start of text, which follows a backslash.
func appendEscape(out []byte, text string) (extended []byte, rest string) {
	c, rest := text[0], text[1:]
	if i := strings.IndexByte(`abeEfnrtv\'"?`, c); i >= 0 {
		return append(out, "\a\b\x1b\x1b\f\n\r\t\v\\'\"?"[i]), rest
	}
	switch {
	case '0' <= c && c <= '7':
		value, after := number(text, 8, 3)
		return append(out, byte(value)), after
	case c == 'x' && strings.HasPrefix(rest, "{"):
		value, after := number(rest[1:], 16, len(rest))
		return append(out, byte(value)), strings.TrimPrefix(after, "}")
	case c == 'x':
		if value, after := number(rest, 16, 2); len(after) < len(rest) {
			return append(out, byte(value)), after
		}
	case c == 'u' || c == 'U':
		digits := 4
		if c == 'U' {
			digits = 8
		}
		if value, after := number(rest, 16, digits); len(after) < len(rest) {
			return utf8.AppendRune(out, value), after
		}
	case c == 'c' && strings.HasPrefix(rest, "?"):
		return append(out, 0x7f), rest[1:]
	case c == 'c' && strings.HasPrefix(rest, `\\`):
		return append(out, '\\'&0x1f), rest[2:]
	case c == 'c' && rest != "":
		return append(out, rest[0]&0x1f), rest[1:]
	}
	return append(out, '\\', c), rest
}

// number reads at most limit digits.
func number(text string, base, limit int) (value rune, rest string) {
	for ; limit > 0 && text != ""; limit-- {
		digit, err := strconv.ParseUint(text[:1], base, 8)
		if err != nil {
			break
		}
		value, text = value*rune(base)+rune(digit), text[1:]
	}
	return value, text
}
