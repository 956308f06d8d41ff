// Package shellparse_test compares Zuno's shell parser with mvdan.cc/sh on
// which simple commands a script holds. No script is ever run.
package shellparse_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"zuno/pkg/internal/text/shellparse"
)

// expanded stands for a word whose text is known only at run time.
const expanded = "<expanded>"

// describe gives the form in which commands are compared: the names assigned
// and the words after quote removal. The reference has grammars of its own for
// the arguments of let and of declarations, so only their names count.
func describe(assigned, words []string) string {
	if len(words) > 0 && slices.Contains([]string{"let", "declare", "local", "export", "readonly", "typeset", "nameref"}, words[0]) {
		words = words[:1]
	}
	return fmt.Sprintf("%q %q", assigned, words)
}

func ours(script string) ([]string, error) {
	list, err := shellparse.Parse(script)
	var commands []string
	shellparse.Walk(list, func(c *shellparse.Command) bool {
		if c.Kind != shellparse.Simple || len(c.Assigns)+len(c.Words) == 0 {
			return true
		}
		var assigned, words []string
		for _, assign := range c.Assigns {
			assigned = append(assigned, assign.Name)
		}
		for _, word := range c.Words {
			text, ok := word.Literal()
			if !ok {
				text = expanded
			}
			words = append(words, text)
		}
		commands = append(commands, describe(assigned, words))
		return true
	})
	slices.Sort(commands)
	return commands, err
}

func reference(script string) ([]string, error) {
	file, err := syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, err
	}
	var commands []string
	for node := range syntax.Preorder(file) {
		var assigned, words []string
		switch node := node.(type) {
		case *syntax.CallExpr:
			for _, assign := range node.Assigns {
				assigned = append(assigned, assign.Name.Value)
			}
			for _, word := range node.Args {
				words = append(words, referenceText(word.Parts, unquotedEscape))
			}
		case *syntax.DeclClause:
			words = []string{node.Variant.Value}
		case *syntax.LetClause:
			words = []string{"let"}
		default:
			continue
		}
		commands = append(commands, describe(assigned, words))
	}
	slices.Sort(commands)
	return commands, nil
}

var (
	unquotedEscape = regexp.MustCompile(`\\(.)`)
	quotedEscape   = regexp.MustCompile("\\\\([$`\"\\\\])")
)

func referenceText(parts []syntax.WordPart, escape *regexp.Regexp) string {
	var all strings.Builder
	for _, part := range parts {
		text := expanded
		switch part := part.(type) {
		case *syntax.Lit:
			text = escape.ReplaceAllString(part.Value, "$1")
		case *syntax.ExtGlob:
			text = part.Op.String() + part.Pattern.Value + ")"
		case *syntax.DblQuoted:
			text = referenceText(part.Parts, quotedEscape)
		case *syntax.SglQuoted:
			text, _ = expand.Literal(nil, &syntax.Word{Parts: []syntax.WordPart{part}}) // only expansions fail
		}
		if text == expanded {
			return expanded
		}
		all.WriteString(text)
	}
	return all.String()
}

// difference describes how two lists of commands differ; it is empty if they do not.
func difference(got, want []string) string {
	for len(got) > 0 && len(want) > 0 && got[0] == want[0] {
		got, want = got[1:], want[1:]
	}
	if len(got)+len(want) == 0 {
		return ""
	}
	return fmt.Sprintf("ours has %v, the reference %v", got[:min(3, len(got))], want[:min(3, len(want))])
}

// disagreement is empty if both parsers accept the script and find the same commands.
func disagreement(script string) string {
	got, err := ours(script)
	want, referenceErr := reference(script)
	if err != nil || referenceErr != nil {
		return fmt.Sprintf("our error: %v; the reference's: %v", err, referenceErr)
	}
	return difference(got, want)
}
