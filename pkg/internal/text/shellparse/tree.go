// Package shellparse parses POSIX sh and bash scripts far enough to tell
// which commands they hold. It runs and expands nothing.
//
// [Parse] returns a [List]. A List holds pipelines, a [Pipeline] holds
// commands, and a [Command] holds words and, if it is compound, further
// lists. A [Word] is a row of parts, and a [Part] that is a substitution holds
// a List again. [Walk] visits every command in such a tree.
//
// Where sh and bash differ, the reading is that of bash with extglob on,
// except that !(x) at the start of a pipeline is a negated subshell.
// [Readings] adds those of dash.
// Aliases are not followed. Time and memory are linear in the script.
package shellparse

import "fmt"

// MaxDepth is how deeply commands, quotes and expansions may nest, counted
// together: $(x) takes two levels.
const MaxDepth = 200

// A SyntaxError says where and why parsing stopped.
type SyntaxError struct {
	Offset       int // in bytes, from 0
	Line, Column int // from 1; the column counts bytes
	Reason       string
	// Limit is set when the script may be valid, but nests past [MaxDepth] or
	// is too ambiguous to read in linear time.
	Limit bool

	atEnd bool // more text could mend it
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Reason)
}

// A List is a sequence of pipelines, in the order written.
type List []Pipeline

// A Pipeline is commands joined by | or |&. When there are several, each runs
// in a subshell. A leading time keyword is dropped; a bare time or ! leaves a
// pipeline with no commands.
type Pipeline struct {
	Commands []*Command
	Negated  bool // by !
	// Next is the operator after the pipeline. In a && b & it is And, then
	// Background, and the & covers both.
	Next Separator
}

// A Separator is the operator that follows a pipeline.
type Separator uint8

// The separators.
const (
	Then       Separator = iota // ; or a newline, or the end of the list
	And                         // &&
	Or                          // ||
	Background                  // &
)

// A CommandKind says which fields of a [Command] are in use.
type CommandKind uint8

// The kinds of command. Any of them may have Redirects.
const (
	// Simple has Assigns, and Words with the command's name first. Either may
	// be empty. A word such as a=(x y) after declare holds an Array part.
	Simple CommandKind = iota
	// Subshell is ( Bodies[0] ).
	Subshell
	// Group is { Bodies[0]; }.
	Group
	// If has a condition and a branch in Bodies for if and for each elif, then
	// one more list if there is an else.
	If
	// While is while Bodies[0]; do Bodies[1]; done.
	While
	// Until is until Bodies[0]; do Bodies[1]; done.
	Until
	// For is for (or select) Name in Words; do Bodies[0]; done. Without "in",
	// Words is "$@". In for ((...)), Name is empty and Words is one Arithmetic part.
	For
	// Case has the subject in Words[0], then all the patterns, and one list in
	// Bodies for each arm.
	Case
	// Function defines Name. Bodies[0] holds its one compound command.
	Function
	// Coproc runs the one command in Bodies[0] in the background. Name may be empty.
	Coproc
	// Test is [[ Words ]], without the operators ( ) < > && ||.
	Test
	// Calculation is (( ... )). Words is one Arithmetic part.
	Calculation
)

// A Command is a simple or compound command.
type Command struct {
	Kind CommandKind
	// Source is the command as written, without here-document bodies that
	// follow it. Inside backquotes, one level of backslashes is already removed.
	Source    string
	Name      string
	Assigns   []Assign
	Words     []Word
	Redirects []*Redirect
	Bodies    []List
}

// An Assign is NAME=value, NAME+=value or NAME[index]=value before a command.
type Assign struct {
	Name   string
	Index  Word // empty without a subscript
	Append bool
	Value  Word // one Array part for NAME=(...)
}

// A RedirectOp is a redirection operator.
type RedirectOp uint8

// The redirection operators.
const (
	Read       RedirectOp = iota // <
	Write                        // > >| &>
	Append                       // >> &>>
	ReadWrite                    // <>
	DupRead                      // <&
	DupWrite                     // >& (writes a file unless the target is a number or -)
	HereDoc                      // << <<-
	HereString                   // <<<
)

// A Redirect is one redirection.
type Redirect struct {
	Op RedirectOp
	// Descriptor is what stood before the operator: "", "2", "{name}", or "&"
	// for &> and &>>.
	Descriptor string
	// Target is the file, the descriptor, the here-string, or the body of the
	// here-document, whose parts are all Quoted.
	Target Word
}

// A Word is one shell word. Neighbouring literals that are quoted alike are
// one part, and "" is one empty quoted literal.
type Word []Part

// A PartKind says which fields of a [Part] are in use.
type PartKind uint8

// The kinds of part.
const (
	// Literal is Text after quote removal, with $'...' decoded. Unless it is
	// Quoted, the globs, extglobs, braces and ~ in it are live.
	Literal PartKind = iota
	// Parameter is $Text or ${Text[Index] Op Words[0]}. Words is empty if
	// there is no operator.
	Parameter
	// CommandSubst is $(Body) or `Body`.
	CommandSubst
	// ProcessSubst is <(Body) or >(Body), with "<" or ">" in Op.
	ProcessSubst
	// Arithmetic is $((Words[0])) or $[Words[0]].
	Arithmetic
	// Array is (Words) on the right of an assignment.
	Array
)

// A Part is a piece of a word.
type Part struct {
	Kind PartKind
	// Quoted is set within quotes or a here-document, and after a backslash.
	Quoted bool
	// Text is a literal's text or a parameter's name: "HOME", "1", "@".
	Text string
	// Op is a parameter's operator as written: ":-", "-", ":=", ":?", ":+", "#",
	// "%%", "/", ":", "@" and so on; the rest, up to the brace, is Words[0].
	// For ${#x} and ${!x} it starts with "length" and "indirect". It is "unknown"
	// for a form that bash would refuse only when it came to expand it.
	Op    string
	Index Word
	Words []Word
	Body  List
}

// Literal returns the word's text if it has only literal parts. Globs, braces
// and ~ stay as written.
func (w Word) Literal() (text string, ok bool) {
	if len(w) == 1 && w[0].Kind == Literal {
		return w[0].Text, true
	}
	var joined []byte
	for i := range w {
		if w[i].Kind != Literal {
			return "", false
		}
		joined = append(joined, w[i].Text...)
	}
	return string(joined), true
}
