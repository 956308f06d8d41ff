package shellparse

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// show prints a tree: a simple command is [words], and quoted text is «text».
func show(list List) string {
	var out []string
	for _, pipeline := range list {
		var commands []string
		for _, c := range pipeline.Commands {
			commands = append(commands, showCommand(c))
		}
		text := strings.Join(commands, "|") + []string{"", " &&", " ||", " &"}[pipeline.Next]
		if pipeline.Negated {
			text = "!" + text
		}
		out = append(out, text)
	}
	return strings.Join(out, " ")
}

func showCommand(c *Command) string {
	var items []string
	if c.Name != "" {
		items = append(items, c.Name+":")
	}
	for _, a := range c.Assigns {
		operator := "←"
		if a.Append {
			operator = "+←"
		}
		items = append(items, a.Name+showIndex(a.Index)+operator+showWords(a.Value))
	}
	if len(c.Words) > 0 {
		items = append(items, showWords(c.Words...))
	}
	for _, body := range c.Bodies {
		items = append(items, "{"+show(body)+"}")
	}
	for _, r := range c.Redirects {
		items = append(items, r.Descriptor+strings.Fields("< > >> <> <& >& << <<<")[r.Op]+showWords(r.Target))
	}
	kinds := strings.Split(",subshell,group,if,while,until,for,case,function,coproc,test,calc", ",")
	return kinds[c.Kind] + "[" + strings.Join(items, " ") + "]"
}

func showIndex(index Word) string {
	if len(index) == 0 {
		return ""
	}
	return "[" + showWords(index) + "]"
}

func showWords(words ...Word) string {
	var out []string
	for _, word := range words {
		var all strings.Builder
		for _, part := range word {
			text := part.Text + showIndex(part.Index) + part.Op + showWords(part.Words...) + show(part.Body)
			if part.Kind != Literal {
				text = []string{"", "var", "cmd", "proc", "math", "array"}[part.Kind] + "(" + text + ")"
			}
			if part.Quoted {
				text = "«" + text + "»"
			}
			all.WriteString(text)
		}
		out = append(out, all.String())
	}
	return strings.Join(out, " ")
}

type treeCase struct{ script, want string }

func treeCases() []treeCase {
	return []treeCase{
		{"", ""},
		{"a b#c # d \\\ne", "[a b#c] [e]"},
		{"a && b ||\n c & d; ! e | f |& g", "[a] && [b] || [c] & [d] ![e]|[f]|[g]"},
		{"time -p a; time; time -v b; c | time d", "[a]  [time -v b] [c]|[time d]"},
		{"!(a)", "!subshell[{[a]}]"},
		{"i\\\nf r\\\nm &\\\n& $\\\n(b); then c; fi", "if[{[rm] && [cmd([b])]} {[c]}]"},
		{`a 'b c'"d"\e* "" ~/"*" "\a\$" $ "$" \`, `[a «b cde»* «» ~/«*» «\a$» $ «$» «\»]`},
		{`$'\x72\155\u00e9\t\'\q\cA\x{41}\xg' $'a\0b'c $"d"`, "[«rmé\t'\\q\x01A\\xg» «a»c «d»]"},
		{`"$a/$12" $@ ${10}`, "[«var(a)»«/»«var(1)»«2» var(@) var(10)]"},
		{`${a:-$b c} ${#a} ${#} ${##} ${!a*} ${a[$i]%%x} ${a b} ${a:-{}}`,
			"[var(a:-var(b) c) var(alength) var(#) var(#length) var(aindirect*) var(a[var(i)]%%x) var(aunknown b) var(a:-{)}]"},
		{`${a:-'$(b)'} "${a#'$(b)'}"`, "[var(a:-«$(b)») «var(a#«$(b)»)»]"},
		{`"${a:-'$(b)'}"`, "[«var(a:-«'»«cmd([b])»«'»)»]"},
		{`a['$(b)']=1`, "[a[«cmd([b])»]←1]"},
		{"a `b \\`c\\`` \"`d \\\"e\\\"`\"", "[a cmd([b cmd([c])]) «cmd([d «e»])»]"},
		{"a <(b) x>(c) < <(d) ${e:-<(f)}", "[a proc(<[b]) xproc(>[c]) var(e:-proc(<[f])) <proc(<[d])]"},
		{"$((1+(2))) $[$(a)] $((a) | b)", "[math(«1+(2)») math(«cmd([a])») cmd(subshell[{[a]}]|[b])]"},
		{"((a<<1)); ((a); b)", "calc[math(«a<<1»)] subshell[{subshell[{[a]}] [b]}]"},
		{"a=1 b+= c[1 + 2]=(x\n[k y]=z) d e=2", "[a←1 b+← c[1 + 2]←array(x [k y]=z) d e=2]"},
		{"r[m] x; declare a=($(b)); a=1 if", "[r[m] x] [declare a=array(cmd([b]))] [a←1 if]"},
		{"ls !(a|b c) @($(d))", "[ls !(a|b c) @(cmd([d]))]"},
		{"<a b 2>c >>d &>e &>>f 3<>g <&0 >|h {v}>&2 <<<i 2 {w}", "[b 2 {w} <a 2>c >>d &>e &>>f 3<>g <&0 >h {v}>&2 <<<i]"},
		{">&-a b", "[a b >&-]"},
		{"a <<X <<-'Y' | b\n$(c)\\$\"\nX\n\t$(d)\n\tY\ne", "[a <<«cmd([c])»«$\"\n» <<«$(d)\n»]|[b] [e]"},
		{"a <<XY\nX\\\nY\nb", "[a <<«»] [b]"},
		{"a <<\\X\nb\\\nX\nc", "[a <<«b\\\n»] [c]"},
		{"a <<$X\nb\n$X\nc <<Y\nd", "[a <<«b\n»] [c <<«d\n»]"},
		{"a <<X $(b\nc)\nd\nX", "[a cmd([b] [c]) <<«d\n»]"},
		{"$(a <<X\n)\nX); b", "[cmd([a <<«)\n»])] [b]"},
		{"{ (a) } >b", "group[{subshell[{[a]}]} >b]"},
		{"if a; then b; elif c; then d; else e; fi", "if[{[a]} {[b]} {[c]} {[d]} {[e]}]"},
		{"while a; do b; done; until c\ndo d\ndone", "while[{[a]} {[b]}] until[{[c]} {[d]}]"},
		{"for a in b do; do c; done; select a do b; done", "for[a: b do {[c]}] for[a: «var(@)» {[b]}]"},
		{"for ((;;)) { a; }", "for[math(«;;») {[a]}]"},
		{"$(case a in (b|esac) c;; d) ;& e) f;;& g) h\nesac)", "[cmd(case[a b esac d e g {[c]} {} {[f]} {[h]}])]"},
		{":(){ :|:& };:", "function[:: {group[{[:]|[:] &}]}] [:]"},
		{"function a (b); function c()\n{ d; }", "function[a: {subshell[{[b]}]}] function[c: {group[{[d]}]}]"},
		{"coproc a b; coproc c { d; }", "coproc[{[a b]}] coproc[c: {group[{[d]}]}]"},
		{"[[ (a < $(b)) &&\n c =~ ^(d e)|f$ ]]", "test[a cmd([b]) c =~ ^(d e)|f$]"},
	}
}

func TestTrees(t *testing.T) {
	for _, c := range treeCases() {
		list, err := Parse(c.script)
		if got := show(list); err != nil || got != c.want {
			t.Errorf("%q: %v\n got %s\nwant %s", c.script, err, got, c.want)
		}
	}
}

func sources(list List) []string {
	var all []string
	Walk(list, func(c *Command) bool {
		all = append(all, c.Source)
		return c.Kind != Function
	})
	return all
}

func TestWalkOrderAndSource(t *testing.T) {
	list, err := Parse(" x=$(a) b >`c` # note\n{ d <<E ; } 2>&- \n$(e)\nE\nf() { g; } ")
	want := []string{"x=$(a) b >`c`", "a", "c", "{ d <<E ; } 2>&-", "d <<E", "e", "f() { g; }"}
	if got := sources(list); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestErrorsKeepWhatWasRead(t *testing.T) {
	for _, c := range []struct{ script, message, tree string }{
		{"a\nb 'c", "line 2, column 3: no closing '", "[a] [b ]"},
		{"a \"$(b)", `line 1, column 3: no closing "`, "[a «cmd([b])»]"},
		{"a\nfi\nb", `line 2, column 1: expected a command, found "fi"`, "[a]"},
		{"if a; then b", "line 1, column 13: expected fi, found the end of the script", "if[{[a]} {[b]}]"},
		{"a && ; b", `line 1, column 6: expected a command, found ";"`, "[a] &&"},
		{"a > ;", `line 1, column 5: expected a word after the redirection, found ";"`, "[a >]"},
		{"a `b '`; c", "line 1, column 3: no closing '", "[a cmd([b ])] [c]"},
		{"a <<X\n${b\nX\nc", "line 2, column 1: no closing }", "[a <<«var(bunknown«\n»)»] [c]"},
		{"${ a; }", `line 1, column 3: expected a parameter's name, found " "`, "[var()]"},
		{"a\x00b", "line 1, column 2: NUL byte in the script", "[a]"},
	} {
		list, err := Parse(c.script)
		if got := show(list); err == nil || err.Error() != c.message || got != c.tree {
			t.Errorf("%q: got %s, %v\nwant %s, %s", c.script, got, err, c.tree, c.message)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range treeCases() {
		f.Add(c.script)
	}
	f.Fuzz(func(t *testing.T, script string) {
		list, err := Parse(script)
		var syntax *SyntaxError
		if err != nil && (!errors.As(err, &syntax) || syntax.Offset < 0 || syntax.Offset > len(script)) {
			t.Fatalf("error without a position: %#v", err)
		}
		if syntax != nil && syntax.Limit {
			return
		}
		// A complete line in front changes nothing, and no fault can hide it.
		longer, longerErr := Parse("first\n" + script)
		if (err == nil) != (longerErr == nil) || show(longer[:1]) != "[first]" || show(longer[1:]) != show(list) {
			t.Fatalf("alone: %s, %v\nafter a line: %s, %v", show(list), err, show(longer), longerErr)
		}
		if script == "" || strings.Contains(script, "\x00") {
			return
		}
		quoted, err := Parse("'" + strings.ReplaceAll(script, "'", `'\''`) + "'")
		if want := "[«" + script + "»]"; err != nil || show(quoted) != want {
			t.Fatalf("quoted text became %s, %v", show(quoted), err)
		}
	})
}

func BenchmarkOneLiner(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		if _, err := Parse(`cd "$HOME/src" && go test ./... 2>&1 | tail -n 20`); err != nil {
			b.Fatal(err)
		}
	}
}

func ExampleWalk() {
	list, _ := Parse(`cd src && echo "built $(date)" 'not $(this)'`)
	Walk(list, func(c *Command) bool {
		name, _ := c.Words[0].Literal()
		fmt.Println(name)
		return true
	})
	// Output:
	// cd
	// echo
	// date
}
