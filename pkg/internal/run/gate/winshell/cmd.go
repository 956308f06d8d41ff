package winshell

import (
	"slices"
	"strings"

	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/run/gate/trace"
)

// cmdLine reads one line of cmd's language, whose variables are expanded already.
type cmdLine struct {
	*Reader
	words []argv.Field
	in    trace.Input
	// redirection is the operator that waits for its target, or 0.
	redirection byte
	// loopVariable stands for loopValue in the body of a for loop.
	loopVariable, loopValue string
}

// cmdScript reads text as cmd would.
func (r *Reader) cmdScript(text string) {
	defer r.UseSyntax(trace.Cmd)()
	depth, statements := 0, 0
	for line := range strings.Lines(strings.NewReplacer("^^", "^^", "^\r\n", "", "^\n", "", "\r", "").Replace(text)) {
		c := cmdLine{Reader: r}
		depth = c.read(r.expandCmd(strings.TrimSuffix(line, "\n")), depth)
		statements++
	}
	r.Plain = r.Plain && statements == 1
	if depth > 0 {
		r.MarkIncomplete("a parenthesis in it is not closed")
	}
}

// expandCmd replaces variables. cmd does so before it looks for operators, and
// leaves an unset one as it is written.
func (r *Reader) expandCmd(line string) string {
	var out strings.Builder
	for {
		start := strings.IndexAny(line, "%!")
		if start < 0 {
			return out.String() + line
		}
		r.Plain = false
		mark := line[start : start+1]
		out.WriteString(line[:start])
		line = line[start+1:]
		reference, rest, closed := strings.Cut(line, mark)
		name, _, edited := strings.Cut(reference, ":")
		value, set := "", false
		if closed {
			if value, set = r.getenv(name); !set && strings.EqualFold(name, "CD") {
				value, set = r.Display(r.Dir()), true
			}
		}
		if !set {
			out.WriteString(mark)
			continue
		}
		if edited || !r.Spend(len(value)) {
			value = argv.Unknown
		}
		if mark == "!" || !argv.Known(value) { // !NAME! depends on an option, and any value may hold an operator
			r.MarkIncomplete(trace.ComputedScript)
		}
		out.WriteString(value)
		line = rest
	}
}

// read returns how many parentheses are open after the line.
func (c *cmdLine) read(line string, depth int) int {
	for line != "" {
		first := line[0]
		switch {
		case first == ' ' || first == '\t' || len(c.words) == 0 && strings.IndexByte("@,;=", first) >= 0:
		case len(c.words) == 0 && (first == ':' || strings.EqualFold(line[:min(len(line), 4)], "rem ")):
			return depth
		case first == '(' && len(c.words) == 0:
			depth, c.Plain = depth+1, false
		case first == ')' && depth > 0:
			depth--
			c.finish(false)
		case first == '&' || first == '|':
			doubled := len(line) > 1 && line[1] == first
			if doubled {
				line = line[1:]
			}
			c.Plain = false
			c.finish(first == '|' && !doubled)
		case first == '<' || first == '>':
			c.Plain, c.redirection = false, first
			if len(line) > 2 && line[1] == '&' { // 2>&1
				line, c.redirection = line[2:], 0
			}
		case len(line) > 1 && '0' <= first && first <= '9' && line[1] == '>':
		default:
			var word argv.Field
			inSet := len(c.words) > 0 && strings.EqualFold(c.words[0].Text, "for")
			word, line = cmdWord(line, depth > 0 && !inSet)
			c.add(word)
			continue
		}
		line = line[1:]
	}
	c.finish(false)
	return depth
}

func cmdWord(line string, inBlock bool) (word argv.Field, rest string) {
	var raw strings.Builder
	i, quoted := 0, false
	for ; i < len(line); i++ {
		if !quoted && (strings.IndexByte(" \t&|<>", line[i]) >= 0 || inBlock && line[i] == ')') {
			break
		}
		if line[i] == '"' {
			quoted = !quoted
		} else if line[i] == '^' && !quoted && i+1 < len(line) {
			i++
		}
		raw.WriteByte(line[i])
	}
	return cmdField(raw.String()), line[i:]
}

func cmdField(raw string) argv.Field {
	word := Arg(strings.ReplaceAll(raw, `"`, ""))
	word.Raw = raw
	return word
}

func (c *cmdLine) add(word argv.Field) {
	if c.loopVariable != "" && strings.Contains(word.Text, c.loopVariable) {
		if c.Spend(len(word.Text) * len(c.loopValue)) {
			word = Arg(strings.ReplaceAll(word.Text, c.loopVariable, c.loopValue))
		} else {
			word = argv.UnknownField()
		}
	}
	if c.redirection != 0 {
		c.redirectTo(word, c.redirection == '>')
		if c.redirection == '<' {
			c.in = trace.Input{Text: argv.Unknown, Fed: true}
		}
		c.redirection = 0
		return
	}
	c.words = append(c.words, word)
	switch keyword := c.words[0].Text; {
	case strings.EqualFold(keyword, "for") && strings.EqualFold(word.Text, "do"):
		c.loop()
	case strings.EqualFold(keyword, "else"), strings.EqualFold(keyword, "if") && isCondition(c.words[1:]):
	default:
		return
	}
	c.CheckHidden(c.words...)
	c.words, c.Plain = nil, false // a command comes next
}

// isCondition reports whether words are all that an if tests.
func isCondition(words []argv.Field) bool {
	for _, prefix := range [...]string{"/i", "not"} {
		if len(words) > 0 && strings.EqualFold(words[0].Text, prefix) {
			words = words[1:]
		}
	}
	if len(words) == 0 {
		return false
	}
	last := words[len(words)-1].Raw
	return len(words) > 2 || len(words) == 2 && argv.OneOf(strings.ToLower(words[0].Text), "exist defined errorlevel") ||
		strings.Contains(argv.Joined(words), "==") && !strings.HasSuffix(last, "==")
}

// loop follows a for loop over one name or glob.
func (c *cmdLine) loop() {
	c.MarkIncomplete("a for loop computes its commands")
	in := slices.IndexFunc(c.words, func(f argv.Field) bool { return strings.EqualFold(f.Text, "in") })
	if in < 2 {
		return
	}
	c.loopVariable, c.loopValue = c.words[in-1].Text, argv.Unknown
	if set := c.words[in+1 : len(c.words)-1]; len(set) == 1 && !hasSwitch(c.words[:in], "f l r") {
		c.loopValue = strings.Trim(set[0].Text, "()")
	}
}

// cmdBuiltins need no space before their first argument, as in rd/s and cd\.
const cmdBuiltins = "cd chdir rd rmdir del erase dir echo type copy move set cmd start format"

// cmdFileCommands end an operand at one of cmdSeparators, as at a space.
const (
	cmdFileCommands = "rd rmdir del erase dir type copy move ren rename"
	cmdSeparators   = ",;="
)

// splitOperands cuts the words of a file command at each separator outside quotes.
func splitOperands(words []argv.Field) (split []argv.Field) {
	name := strings.ToLower(words[0].Text) + "/"
	if !argv.OneOf(name[:strings.IndexAny(name, cmdSeparators+`/\`)], cmdFileCommands) {
		return words
	}
	for _, word := range words {
		if !strings.ContainsAny(word.Raw, cmdSeparators) {
			split = append(split, word)
			continue
		}
		start, quoted := 0, false
		for i, char := range word.Raw + "," {
			if quoted = quoted != (char == '"'); i == len(word.Raw) || !quoted && strings.ContainsRune(cmdSeparators, char) {
				if i > start {
					split = append(split, cmdField(word.Raw[start:i]))
				}
				start = i + 1
			}
		}
	}
	return split
}

func (c *cmdLine) finish(pipes bool) {
	words, in := c.words, c.in
	c.words, c.in = nil, trace.Input{Text: argv.Unknown, Fed: pipes}
	if len(words) == 0 {
		return
	}
	words = splitOperands(words)
	name := strings.ToLower(words[0].Text)
	if end := strings.IndexAny(name, `/\.,;`); end > 0 && argv.OneOf(name[:end], cmdBuiltins) && (name[end] == '/' || argv.OneOf(name[:end], "cd rd del")) {
		words = slices.Concat([]argv.Field{{Text: name[:end]}, Arg(strings.TrimLeft(words[0].Text[end:], ",;"))}, words[1:])
	}
	if pipes && argv.OneOf(name, "%0 %~0 %~f0 %~nx0 %~dpnx0") {
		c.Refuse("%s is a fork bomb", argv.Quote(name+"|"+name))
	}
	c.CheckHidden(words...)
	if out := c.Run(words, in); pipes {
		c.in.Text = out
	}
}
