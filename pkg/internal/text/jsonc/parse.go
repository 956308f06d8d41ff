package jsonc

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	byteOrderMark = "\uFEFF"
	space         = " \t\r\n"
)

// Parse reads text in linear time. A text with no value in it gives nil. Any
// error is an [*Error].
func Parse(text string) (*Value, error) {
	p := parser{text: text, known: Position{1, 1}}
	switch {
	case len(text) > MaxSize:
		return nil, p.fail("the text is larger than 1 MiB", "check that this is the right file, and shorten it")
	case strings.HasPrefix(text, "\xff\xfe"), strings.HasPrefix(text, "\xfe\xff"), strings.Contains(text[:min(len(text), 2)], "\x00"):
		return nil, p.fail("the text is UTF-16 or binary, not UTF-8", "save it as UTF-8; in PowerShell, use Set-Content -Encoding utf8")
	case strings.HasPrefix(text, byteOrderMark):
		p.offset, p.knownOffset = len(byteOrderMark), len(byteOrderMark)
	}
	if err := p.skipSpace(); err != nil || p.offset == len(text) {
		return nil, err
	}
	root, err := p.value(0)
	if err == nil {
		err = p.skipSpace()
	}
	if err != nil {
		return nil, err
	}
	if p.offset < len(text) {
		return nil, p.fail("there is more text after the value", "put everything inside one pair of braces")
	}
	return root, nil
}

type parser struct {
	text   string
	offset int
	// known is the position of knownOffset, so that no line is counted twice.
	known       Position
	knownOffset int
}

func (p *parser) position() Position {
	for i, r := range p.text[p.knownOffset:p.offset] {
		if r == '\n' || r == '\r' && !strings.HasPrefix(p.text[p.knownOffset+i:], "\r\n") {
			p.known = Position{Line: p.known.Line + 1}
		}
		p.known.Column++
	}
	p.knownOffset = p.offset
	return p.known
}

func (p *parser) fail(problem, remedy string) error { return &Error{p.position(), problem, remedy} }

func (p *parser) rest() string { return p.text[p.offset:] }

// take passes over prefix if it comes next.
func (p *parser) take(prefix string) bool {
	found := strings.HasPrefix(p.rest(), prefix)
	if found {
		p.offset += len(prefix)
	}
	return found
}

// takeAny passes over a run of these characters, and reports whether there was one.
func (p *parser) takeAny(set string) bool {
	before := p.offset
	p.offset = len(p.text) - len(strings.TrimLeft(p.rest(), set))
	return p.offset > before
}

func (p *parser) skipSpace() error {
	for {
		p.takeAny(space)
		switch rest := p.rest(); {
		case strings.HasPrefix(rest, "//"):
			length := strings.IndexAny(rest, "\r\n")
			if length < 0 {
				length = len(rest)
			}
			p.offset += length
		case strings.HasPrefix(rest, "/*"):
			length := strings.Index(rest[2:], "*/")
			if length < 0 {
				return p.fail("this comment never ends", "end it with */")
			}
			p.offset += length + len("/**/")
		default:
			return nil
		}
	}
}

// expected is the error for anything but what should come next.
func (p *parser) expected(what, remedy string) error {
	switch r, _ := utf8.DecodeRuneInString(p.rest()); {
	case p.rest() == "":
		return p.fail("the text ends where "+what+" should be", "close every { and [")
	case r == '`':
		remedy = "remove the Markdown backquotes"
	case r == '#':
		remedy = "start a comment with //"
	case strings.ContainsRune("'‘’“”„", r):
		remedy = `use straight double quotes: "text"`
	case r >= utf8.RuneSelf:
		remedy = "retype the character here, which is not ASCII and may be invisible"
	}
	return p.fail("expected "+what, remedy)
}

func (p *parser) value(depth int) (v *Value, err error) {
	v = &Value{At: p.position(), start: int32(p.offset)}
	switch {
	case p.take("{"):
		v.Kind = Object
		err = p.children(v, "}", depth+1)
	case p.take("["):
		v.Kind = Array
		err = p.children(v, "]", depth+1)
	case strings.HasPrefix(p.rest(), `"`):
		v.Kind = String
		v.Text, err = p.quoted()
	default:
		v.Kind, err = p.literal()
		v.Text = p.text[v.start:p.offset]
	}
	v.end = int32(p.offset)
	return v, err
}

func (p *parser) literal() (Kind, error) {
	start, kind := p.offset, Number
	switch {
	case p.take("null"):
		kind = Null
	case p.take("true"), p.take("false"):
		kind = Bool
	case !p.number():
		p.offset = start
	}
	// A literal with letters after it, such as 90s, is a string that lacks its quotes.
	if p.offset == start || p.takeAny("abcdefghijklmnopqrstuvwxyz0123456789") {
		p.offset = start
		return kind, p.expected("a value", `put text in double quotes, and one comma between items`)
	}
	return kind, nil
}

func (p *parser) number() bool {
	const digits = "0123456789"
	p.take("-")
	if !p.take("0") && !p.takeAny(digits) || p.take(".") && !p.takeAny(digits) {
		return false
	}
	if p.take("e") || p.take("E") {
		_ = p.take("+") || p.take("-")
		return p.takeAny(digits)
	}
	return true
}

func (p *parser) children(parent *Value, closer string, depth int) error {
	if depth > MaxDepth {
		return &Error{parent.At, "values are nested more than 32 deep", "check that this is the right file"}
	}
	keys := map[string]Position{}
	for separated := true; ; {
		if err := p.skipSpace(); err != nil {
			return err
		}
		var child *Value
		var err error
		switch {
		case p.take(closer):
			parent.trailingComma = separated && len(parent.Children) > 0
			return nil
		case !separated:
			if separated = p.take(","); separated {
				continue
			}
			return p.expected("a comma or "+closer, "put a comma between items")
		case parent.Kind == Object:
			child, err = p.member(keys, depth)
		default:
			child, err = p.value(depth)
		}
		if err != nil {
			return err
		}
		parent.Children, separated = append(parent.Children, child), false
	}
}

func (p *parser) member(keys map[string]Position, depth int) (*Value, error) {
	at, start := p.position(), int32(p.offset)
	if !strings.HasPrefix(p.rest(), `"`) {
		return nil, p.expected("a key or }", "put the key in double quotes, and one comma between items")
	}
	key, err := p.quoted()
	if err != nil {
		return nil, err
	}
	if first, repeated := keys[key]; repeated {
		return nil, &Error{at, "this key is repeated: it is also at " + first.String(), "join the two, or remove one"}
	}
	keys[key] = at
	if err := p.skipSpace(); err != nil {
		return nil, err
	}
	if !p.take(":") {
		return nil, p.expected("a colon", `write "key": value`)
	}
	if err := p.skipSpace(); err != nil {
		return nil, err
	}
	v, err := p.value(depth)
	v.Key, v.KeyAt, v.keyStart = key, at, start
	return v, err
}

func (p *parser) quoted() (string, error) {
	opening := p.position()
	p.offset++
	var content []byte
	for !p.take(`"`) {
		r, size := utf8.DecodeRuneInString(p.rest())
		switch {
		case size == 0 || r == '\n' || r == '\r':
			return "", &Error{opening, "this string does not end on its line", `close it with ", and write each backslash as \\`}
		case r < ' ':
			return "", p.fail("a string has a control character", `remove it, or write an escape such as \t`)
		case r == utf8.RuneError && size == 1:
			return "", p.fail("a string is not UTF-8", "save the file as UTF-8")
		case r == '\\':
			if r, size = unescape(p.rest()); size == 0 {
				return "", p.fail("a string has a bad escape", `write a backslash as \\, or use / in a path`)
			}
		}
		content = utf8.AppendRune(content, r)
		p.offset += size
	}
	return string(content), nil
}

// unescape reads the escape that starts text. Its size is 0 if it is bad.
func unescape(text string) (r rune, size int) {
	if len(text) > 1 {
		if i := strings.IndexByte(`"\/bfnrt`, text[1]); i >= 0 {
			return rune("\"\\/\b\f\n\r\t"[i]), 2
		}
	}
	r, ok := codeUnit(text)
	if !ok {
		return 0, 0
	}
	if !utf16.IsSurrogate(r) {
		return r, codeUnitSize
	}
	low, _ := codeUnit(text[codeUnitSize:])
	if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
		return 0, 0
	}
	return r, 2 * codeUnitSize
}

const codeUnitSize = len(`\u0000`)

func codeUnit(text string) (rune, bool) {
	if len(text) < codeUnitSize || !strings.HasPrefix(text, `\u`) {
		return 0, false
	}
	unit, err := strconv.ParseUint(text[2:codeUnitSize], 16, 16)
	return rune(unit), err == nil
}
