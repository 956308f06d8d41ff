package gate

import (
	"slices"
	"strings"
)

// cmdLine reads one line of cmd's language, whose variables are expanded already.
type cmdLine struct {
	*reader
	words []field
	in    input
	// redirection is the operator that waits for its target, or 0.
	redirection byte
	// loopVariable stands for loopValue in the body of a for loop.
	loopVariable, loopValue string
}

// cmdScript reads text as cmd would.
func (r *reader) cmdScript(text string) {
	defer r.speak(Cmd)()
	depth, statements := 0, 0
	for line := range strings.Lines(strings.NewReplacer("^^", "^^", "^\r\n", "", "^\n", "", "\r", "").Replace(text)) {
		c := cmdLine{reader: r}
		depth = c.read(r.expandCmd(strings.TrimSuffix(line, "\n")), depth)
		statements++
	}
	r.plain = r.plain && statements == 1
	if depth > 0 {
		r.suspect("a parenthesis in it is not closed")
	}
}

// expandCmd replaces variables. cmd does so before it looks for operators, and
// leaves an unset one as it is written.
func (r *reader) expandCmd(line string) string {
	var out strings.Builder
	for {
		start := strings.IndexAny(line, "%!")
		if start < 0 {
			return out.String() + line
		}
		r.plain = false
		mark := line[start : start+1]
		out.WriteString(line[:start])
		line = line[start+1:]
		reference, rest, closed := strings.Cut(line, mark)
		name, _, edited := strings.Cut(reference, ":")
		value, set := "", false
		if closed {
			if value, set = r.windowsVariable(name); !set && strings.EqualFold(name, "CD") {
				value, set = r.shown(r.dir()), true
			}
		}
		if !set {
			out.WriteString(mark)
			continue
		}
		if edited || !r.afford(len(value)) {
			value = unknown
		}
		if mark == "!" || !known(value) { // !NAME! depends on an option, and any value may hold an operator
			r.suspect(computedScript)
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
			depth, c.plain = depth+1, false
		case first == ')' && depth > 0:
			depth--
			c.finish(false)
		case first == '&' || first == '|':
			doubled := len(line) > 1 && line[1] == first
			if doubled {
				line = line[1:]
			}
			c.plain = false
			c.finish(first == '|' && !doubled)
		case first == '<' || first == '>':
			c.plain, c.redirection = false, first
			if len(line) > 2 && line[1] == '&' { // 2>&1
				line, c.redirection = line[2:], 0
			}
		case len(line) > 1 && '0' <= first && first <= '9' && line[1] == '>':
		default:
			var word field
			inSet := len(c.words) > 0 && strings.EqualFold(c.words[0].text, "for")
			word, line = cmdWord(line, depth > 0 && !inSet)
			c.add(word)
			continue
		}
		line = line[1:]
	}
	c.finish(false)
	return depth
}

func cmdWord(line string, inBlock bool) (word field, rest string) {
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

func cmdField(raw string) field {
	word := windowsField(strings.ReplaceAll(raw, `"`, ""))
	word.raw = raw
	return word
}

func (c *cmdLine) add(word field) {
	if c.loopVariable != "" && strings.Contains(word.text, c.loopVariable) {
		if c.afford(len(word.text) * len(c.loopValue)) {
			word = windowsField(strings.ReplaceAll(word.text, c.loopVariable, c.loopValue))
		} else {
			word = unknownField()
		}
	}
	if c.redirection != 0 {
		c.redirectTo(word, c.redirection == '>')
		if c.redirection == '<' {
			c.in = input{unknown, true}
		}
		c.redirection = 0
		return
	}
	c.words = append(c.words, word)
	switch keyword := c.words[0].text; {
	case strings.EqualFold(keyword, "for") && strings.EqualFold(word.text, "do"):
		c.loop()
	case strings.EqualFold(keyword, "else"), strings.EqualFold(keyword, "if") && isCondition(c.words[1:]):
	default:
		return
	}
	c.mention(c.words...)
	c.words, c.plain = nil, false // a command comes next
}

// isCondition reports whether words are all that an if tests.
func isCondition(words []field) bool {
	for _, prefix := range [...]string{"/i", "not"} {
		if len(words) > 0 && strings.EqualFold(words[0].text, prefix) {
			words = words[1:]
		}
	}
	if len(words) == 0 {
		return false
	}
	last := words[len(words)-1].raw
	return len(words) > 2 || len(words) == 2 && among(strings.ToLower(words[0].text), "exist defined errorlevel") ||
		strings.Contains(joined(words), "==") && !strings.HasSuffix(last, "==")
}

// loop follows a for loop over one name or glob.
func (c *cmdLine) loop() {
	c.suspect("a for loop computes its commands")
	in := slices.IndexFunc(c.words, func(f field) bool { return strings.EqualFold(f.text, "in") })
	if in < 2 {
		return
	}
	c.loopVariable, c.loopValue = c.words[in-1].text, unknown
	if set := c.words[in+1 : len(c.words)-1]; len(set) == 1 && !hasSwitch(c.words[:in], "f l r") {
		c.loopValue = strings.Trim(set[0].text, "()")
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
func splitOperands(words []field) (split []field) {
	name := strings.ToLower(words[0].text) + "/"
	if !among(name[:strings.IndexAny(name, cmdSeparators+`/\`)], cmdFileCommands) {
		return words
	}
	for _, word := range words {
		if !strings.ContainsAny(word.raw, cmdSeparators) {
			split = append(split, word)
			continue
		}
		start, quoted := 0, false
		for i, char := range word.raw + "," {
			if quoted = quoted != (char == '"'); i == len(word.raw) || !quoted && strings.ContainsRune(cmdSeparators, char) {
				if i > start {
					split = append(split, cmdField(word.raw[start:i]))
				}
				start = i + 1
			}
		}
	}
	return split
}

func (c *cmdLine) finish(pipes bool) {
	words, in := c.words, c.in
	c.words, c.in = nil, input{unknown, pipes}
	if len(words) == 0 {
		return
	}
	words = splitOperands(words)
	name := strings.ToLower(words[0].text)
	if end := strings.IndexAny(name, `/\.,;`); end > 0 && among(name[:end], cmdBuiltins) && (name[end] == '/' || among(name[:end], "cd rd del")) {
		words = slices.Concat([]field{{text: name[:end]}, windowsField(strings.TrimLeft(words[0].text[end:], ",;"))}, words[1:])
	}
	if pipes && among(name, "%0 %~0 %~f0 %~nx0 %~dpnx0") {
		c.refuse("%s is a fork bomb", show(name+"|"+name))
	}
	c.mention(words...)
	if out := c.run(words, in); pipes {
		c.in.text = out
	}
}
