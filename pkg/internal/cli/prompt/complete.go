package prompt

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"zuno/pkg/internal/cli/prompt/editor"
	"zuno/pkg/internal/text/notice"
)

// builtins are worth completing, and are not on PATH.
const builtins = "alias cd command exit export logout read source type umask unalias unset"

// partial is the word that ends some text.
type partial struct {
	text  string // without its quoting
	quote byte   // the one that is still open, or 0
	// earlier are the words of the same command, less assignments and keywords.
	earlier    []string
	redirected bool
}

// lastWord reads just enough of the shell's language to find it. The parser wants whole words.
func lastWord(line string) (p partial) {
	var word []byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case p.quote != 0 && c == p.quote:
			p.quote = 0
		case c == '\\' && i+1 < len(line) && (p.quote == 0 || p.quote == '"' && strings.IndexByte("\"\\$`\n", line[i+1]) >= 0):
			if i++; line[i] != '\n' {
				word = append(word, line[i])
			}
		case p.quote == 0 && (c == '\'' || c == '"'):
			p.quote = c
		case p.quote != 0 || strings.IndexByte(" \t<>\n;&|(`", c) < 0:
			word = append(word, c)
		case strings.IndexByte(" \t<>", c) < 0:
			p, word = partial{}, nil
		default:
			text := string(word)
			leads := strings.Contains(text, "=") || slices.Contains(strings.Fields("! { if then elif else while until do time env exec command /explain"), text)
			if text != "" && !p.redirected && (len(p.earlier) > 0 || !leads) {
				p.earlier = append(p.earlier, text)
			}
			p.redirected, word = c == '<' || c == '>' || p.redirected && text == "", nil
		}
	}
	p.text = string(word)
	return p
}

// complete finds what may follow the text before the cursor.
func (s *session) complete(before string) editor.Completion {
	if strings.TrimSpace(before) == "" {
		return editor.Completion{}
	}
	p := lastWord(before)
	isCommand := len(p.earlier) == 0 && !p.redirected && !strings.Contains(p.text, "=")
	var names []string // a directory's ends in a slash
	switch {
	case slices.Equal(p.earlier, []string{"/agent"}):
		names = s.runner.Settings().AgentNames()
	case isCommand && p.text == before && before[0] == '/' && directiveNames(before) != nil:
		names = directiveNames(before)
	case isCommand && !strings.Contains(p.text, "/"):
		names = s.programNames(p.text)
	default:
		p.text, names = s.fileNames(p, isCommand)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, p.text) })
	slices.Sort(names)
	return p.completion(slices.Compact(names))
}

func directiveNames(prefix string) (names []string) {
	for _, d := range directives() {
		if strings.HasPrefix(d.name, prefix) {
			names = append(names, d.name)
		}
	}
	return names
}

func (s *session) programNames(prefix string) []string {
	state := s.shells[s.agent]
	names := slices.AppendSeq(slices.AppendSeq(strings.Fields(builtins), maps.Keys(state.Functions)), maps.Keys(state.Aliases))
	var dirs []string
	for _, dir := range filepath.SplitList(s.variable("PATH")) {
		dirs = append(dirs, s.absolute(dir))
	}
	entries, _ := s.runner.List(s.agent, dirs, prefix) // the next command reports a fault
	for _, entry := range entries {
		if entry.IsProgram {
			names = append(names, filepath.Base(entry.Path))
		}
	}
	return names
}

// fileNames returns the last part of a path, and the files that start with it.
func (s *session) fileNames(p partial, onlyPrograms bool) (prefix string, names []string) {
	path := p.text
	if name, value, ok := strings.Cut(path, "="); ok && !strings.Contains(name, "/") {
		if named, _ := s.runner.List(s.agent, []string{s.dir}, name+"="); len(named) == 0 {
			path = value
		}
	}
	dir, prefix := filepath.Split(path)
	if name, rest, _ := strings.Cut(dir, "/"); strings.HasPrefix(name, "$") && p.quote != '\'' {
		dir = s.variable(strings.Trim(name, "${}")) + "/" + rest
	}
	onlyDirs := slices.Equal(p.earlier, []string{"cd"})
	entries, _ := s.runner.List(s.agent, []string{s.absolute(dir)}, prefix) // the next command reports a fault
	for _, entry := range entries {
		if name := filepath.Base(entry.Path); entry.IsDir && name != "." && (name != ".." || prefix == name) {
			names = append(names, name+"/")
		} else if !entry.IsDir && !onlyDirs && (entry.IsProgram || !onlyPrograms) {
			names = append(names, name)
		}
	}
	return prefix, names
}

// completion adds what the sorted names share, and ends the word if only one is left.
func (p partial) completion(names []string) editor.Completion {
	if len(names) == 0 {
		return editor.Completion{}
	}
	first, last, shared := names[0], names[len(names)-1], 0
	for shared < min(len(first), len(last)) && first[shared] == last[shared] {
		shared++
	}
	for shared > len(p.text) && shared < len(first) && !utf8.RuneStart(first[shared]) {
		shared--
	}
	insert := p.escape(first[len(p.text):shared])
	if strings.HasSuffix(p.text, "$") && insert != "" && insert[0] != '\\' { // it must not become a variable's name
		insert = map[byte]string{0: `\`, '"': `""`}[p.quote] + insert
	}
	if len(names) == 1 && !strings.HasSuffix(first, "/") {
		insert += strings.TrimLeft(string(p.quote), "\x00") + " "
	}
	return editor.Completion{Insert: insert, Choices: names}
}

// escape quotes text for the place where the word stands. A command chose the name, and it must stay one word.
func (p partial) escape(text string) string {
	var out strings.Builder
	for _, char := range strings.Split(text, "") {
		switch {
		case p.quote == '\'' && char == "'":
			char = `'\''`
		case p.quote == '"' && strings.ContainsAny("\"\\$`", char):
			char = `\` + char
		case p.quote != 0:
		case notice.Plain(char) != char:
			char = "'" + char + "'"
		case strings.ContainsAny(" !\"#$&'()*;<=>?[\\]^`{|}~", char):
			char = `\` + char
		}
		out.WriteString(char)
	}
	return out.String()
}
