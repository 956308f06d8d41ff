package winshell

import (
	"strings"

	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/run/gate/trace"
)

// word reads an argument, and the statements in any brackets that it has.
func (p *powerShell) word(inExpression bool) argv.Field {
	var text strings.Builder
	computed, quoted, start := false, false, len(p.rest)
	add := func(value string) {
		if computed, p.Plain = true, false; !p.Spend(len(value)) {
			value = argv.Unknown
		}
		text.WriteString(value)
	}
	for p.rest != "" {
		first, atStart := p.rest[0], len(p.rest) == start
		if !quoted && (strings.IndexByte(" \t\n;,|&)}", first) >= 0 || inExpression && (first == '=' || first == '>') || first == '{' && !atStart) {
			break
		}
		switch {
		case first == '`' && len(p.rest) > 1:
			p.Plain = false // some escapes are control characters
			if p.rest[1] == 'n' && quoted {
				text.WriteByte('\n')
			} else {
				text.WriteByte(p.rest[1])
			}
			p.rest = p.rest[2:]
		case quoted && p.take(`""`):
			text.WriteByte('"')
		case p.take(`"`):
			quoted = !quoted
		case p.take("$("), !quoted && p.take("@("):
			add(p.group(')', false))
		case first == '$':
			add(p.variable(quoted))
		case quoted:
			text.WriteByte(first)
			p.rest = p.rest[1:]
		case p.take("@'\n"):
			add(p.until("\n'@"))
		case p.take("@\"\n"):
			if strings.Contains(p.until("\n\"@"), "$(") {
				p.MarkIncomplete(trace.ComputedScript)
			}
			add(argv.Unknown)
		case p.take("'"):
			for text.WriteString(p.until("'")); p.take("'"); text.WriteString(p.until("'")) {
				text.WriteByte('\'')
			}
		case first == '(' && !atStart && !inExpression && !computed: // if(...) is two words
			return Arg(text.String())
		case p.take("("):
			if !atStart {
				p.MarkIncomplete("it calls a .NET method")
			}
			add(p.group(')', false))
		case p.take("@{"):
			p.group('}', true)
			add(argv.Unknown)
		case p.take("{"):
			p.group('}', false)
			return argv.UnknownField()
		case atStart && p.take("@"), atStart && p.take("--%"): // splatting, and the end of parsing
			add(argv.Unknown)
		default:
			text.WriteByte(first)
			p.rest = p.rest[1:]
		}
	}
	if quoted {
		p.MarkIncomplete("a quote in it is not closed")
	}
	word := Arg(text.String())
	word.Computed = computed
	return word
}

func (p *powerShell) group(closer byte, table bool) string {
	if p.Plain = false; p.Nesting >= trace.MaxNesting {
		p.MarkIncomplete("it nests too deeply to follow")
		return argv.Unknown
	}
	p.Nesting++
	defer func() { p.Nesting-- }()
	return p.block(closer, table)
}

func variableLength(text string) (n int) {
	for n < len(text) && (isLetter(text[n]) || strings.IndexByte("0123456789_:", text[n]) >= 0) {
		n++
	}
	return n
}

// variable reads a reference, and returns its value.
func (p *powerShell) variable(quoted bool) string {
	var name string
	if p.take("${") {
		name = p.until("}")
	} else {
		end := 1 + variableLength(p.rest[1:])
		name, p.rest = p.rest[1:end], p.rest[end:]
	}
	if !quoted && (strings.HasPrefix(p.rest, ".") || strings.HasPrefix(p.rest, "[")) {
		return argv.Unknown // a member
	}
	name = strings.ToUpper(name)
	if variable, ok := strings.CutPrefix(name, "ENV:"); ok {
		value, _ := p.getenv(variable)
		return value
	}
	switch name {
	case "HOME":
		return p.Display(p.Home)
	case "PWD":
		return p.Display(p.Dir())
	case "NULL":
		return ""
	case "TRUE", "FALSE", "":
		return "$" + strings.ToLower(name)
	}
	if value, ok := p.Assigned("$" + name); ok {
		return value[0]
	}
	return argv.Unknown
}
