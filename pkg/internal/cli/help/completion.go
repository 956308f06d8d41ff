// Package help writes the manual page, and completes a command line in bash, zsh
// and fish.
//
// The shells' scripts know no flag or subcommand. On Tab they hand the words to
// the program, which answers with [Complete], so an installed script stays
// right after an upgrade.
package help

import (
	"fmt"
	"slices"
	"strings"

	"zuno/pkg/internal/text/flags"
)

// Subcommand is what may follow some words.
type Subcommand struct {
	Name    string // one or more words, or "" for the program alone
	Summary string
	Flags   []flags.Flag
	Topics  []flags.Row // the operands that it takes, if they can be listed
	// ScriptFlag, if set, says that the operands are a command unless this flag is given.
	ScriptFlag string
}

// Kind says who finds the candidates: the answer itself, or the shell.
type Kind string

// The kinds, as the scripts spell them.
const (
	Words       Kind = "words"
	Files       Kind = "files"
	Directories Kind = "directories"
	Command     Kind = "command"
)

// Answer is what may stand at the cursor. The shell drops what does not match
// the typed text. After "--flag=", the answer is for the value alone.
type Answer struct {
	Kind  Kind
	Skip  int         // for a Command, the number of arguments before it
	Words []flags.Row // for Words
}

// String is the form that the scripts read: "KIND SKIP", then "WORD<tab>TEXT" a line.
func (a Answer) String() string {
	out := fmt.Appendf(nil, "%s %d\n", a.Kind, a.Skip)
	for _, word := range a.Words {
		out = fmt.Appendf(out, "%s\t%s\n", word.Term, word.Text)
	}
	return string(out)
}

// Complete answers for the argument current, which follows those in before.
func Complete(all []Subcommand, before []string, current string) Answer {
	var anyFlag flags.Syntax
	var names []flags.Row
	for _, sub := range all {
		anyFlag.Flags = append(anyFlag.Flags, sub.Flags...)
		if sub.Name != "" {
			names = append(names, flags.Row{Term: sub.Name, Text: sub.Summary})
		}
	}

	// With a plain word at the cursor, the real parser says what that word would be.
	line, name := flags.Line{Operands: slices.Concat(before, []string{"word"})}, ""
	for {
		next, err := anyFlag.Parse(line.Operands)
		if err != nil {
			return Answer{Kind: Words}
		}
		next.Given = slices.Concat(line.Given, next.Given)
		line = next
		if line.Dashes || len(line.Operands) < 2 || len(following(names, name)) == 0 {
			break
		}
		name, line.Operands = strings.TrimSpace(name+" "+line.Operands[0]), line.Operands[1:]
	}

	var sub Subcommand
	if i := slices.IndexFunc(all, func(s Subcommand) bool { return s.Name == name }); i >= 0 {
		sub = all[i]
	}
	known := slices.Concat(sub.Flags, anyFlag.Flags)
	atFlag := len(line.Operands) == 1 && !line.Dashes && strings.HasPrefix(current, "-")
	flagName, _, attached := strings.Cut(current, "=")
	switch {
	case len(line.Operands) == 0:
		return value(known, line.Given[len(line.Given)-1].Name)
	case atFlag && attached:
		return value(known, flagName)
	case atFlag:
		return flagNames(sub.Flags)
	case sub.ScriptFlag != "" && !line.Has(sub.ScriptFlag):
		return Answer{Kind: Command, Skip: len(before) + 1 - len(line.Operands)}
	case line.Dashes:
		return Answer{Kind: Words}
	}
	topic := strings.Join(line.Operands[:len(line.Operands)-1], " ")
	return Answer{Kind: Words, Words: slices.Concat(following(names, name), following(sub.Topics, topic))}
}

// following lists the words that come after typed in any of the phrases.
func following(phrases []flags.Row, typed string) (words []flags.Row) {
	for _, phrase := range phrases {
		rest, ok := strings.CutPrefix(phrase.Term, strings.TrimPrefix(typed+" ", " "))
		if !ok {
			continue
		}
		word, more, _ := strings.Cut(rest, " ")
		switch i := slices.IndexFunc(words, func(w flags.Row) bool { return w.Term == word }); {
		case more == "":
			words = append(words, flags.Row{Term: word, Text: phrase.Text})
		case i < 0:
			words = append(words, flags.Row{Term: word, Text: more})
		default:
			words[i].Text += ", " + more
		}
	}
	return words
}

func flagNames(list []flags.Flag) Answer {
	answer := Answer{Kind: Words}
	for _, flag := range slices.Concat(list, flags.Common()) {
		answer.Words = append(answer.Words, flags.Row{Term: flag.Name, Text: flag.Help})
	}
	return answer
}

func value(list []flags.Flag, name string) Answer {
	answer := Answer{Kind: Words}
	i := slices.IndexFunc(list, func(f flags.Flag) bool { return f.Name == name })
	switch {
	case i < 0:
	case list[i].Value == "PATH":
		answer.Kind = Files
	case list[i].Value == "DIR":
		answer.Kind = Directories
	default:
		for _, choice := range list[i].Choices {
			answer.Words = append(answer.Words, flags.Row{Term: choice})
		}
	}
	return answer
}
