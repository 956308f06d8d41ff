package shellparse_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// A generator writes valid scripts from a grammar, in which %L is a list, %C a
// command, %S a simple command, %W a word, %P a part of one, %E an expansion,
// %B a script in backquotes and %D a here-document.
type generator struct {
	random   *rand.Rand
	hereDocs int
}

// The first rule of each symbol leads to no recursion.
var grammar = map[byte][]string{
	'L': {"%S", "%C", "%C", "%C; %L", "%C\n%L", "%C && %L", "%C ||\n%L", "%C & %L", "%C | %C", "%C |& %C",
		"! %C", "time %C", "%C # ) ' \" $(no)\n%L", "%D\n%L"},
	'C': {"%S", "%S", "%S", "%S", "( %L )", "{ %L; } >%W", "if %L; then %L; elif %L\nthen %L; else %L; fi",
		"while %L; do %L; done", "until %L\ndo %L\ndone <%W", "for v in %W %W; do %L; done",
		"select v in %W; do %L; done", "for ((i=0; i<%E; i++)); do %L; done",
		"case %W in a|%W) %L;; (*) %L;& b) ;;& esac", "{ f() { %L; }; }", "{ function g { %L; }; }",
		"{ coproc n { %L; }; }", "[[ -n x%W && ( x%W < x%W || a =~ ^(b|c)$ ) ]]", "((1 + %E))"},
	'S': {"ls", "rm %W", "echo %W %W", "x%W done }", "v=%W", "v+=%W env %W", "a[%E]=%W", "a=(%W\n%W)",
		"export v=%W", "cat 2>&1 %W >> %W", "< %W wc", "tr <<< %W", "git \\\n %W", "diff <( %L ) >( %L )"},
	'W': {"w", "%P", "%P", "%P%P", "%P%P%P"},
	'P': {"a", "-rf", "/", "*", "~", "{b,c}", "x#y", `\;`, `\ `, `\'`, `'; $(no) "'`, `"; ' \" \$(no) \a"`, `""`,
		`$'\t\'\x41'`, "x@(a|b)", "%E", "%E", `"a %E b"`, "%B", "${v:-%W}", "${v%%%W}", "${v/x%W/%W}"},
	'E': {"${v}", "$1", "${#v}", "${a[@]}", "$( %L )", "$( %L\n)", "$((2 * (%E)))", "${v:+%E}", "${a[%E]}"},
}

func (g *generator) symbol(symbol byte, depth int) string {
	switch symbol {
	case '%':
		return "%"
	case 'B':
		return "`" + strings.NewReplacer(`\`, `\\`, "`", "\\`").Replace(g.rule("echo a%E", min(depth, 0))) + "`"
	case 'D':
		g.hereDocs++
		forms := []string{"cat <<@\nno ' %E \\$(no)\n@", "cat <<'@' | wc\n$(no) `\n@", "cat <<-@\n\t\" %E\n\t@"}
		end := fmt.Sprintf("END%d_", g.hereDocs)
		return g.rule(strings.ReplaceAll(forms[g.random.IntN(len(forms))], "@", end), depth)
	}
	rules := grammar[symbol]
	if depth <= 0 {
		return g.rule(rules[0], 0)
	}
	return g.rule(rules[g.random.IntN(len(rules))], depth-1)
}

func (g *generator) rule(rule string, depth int) string {
	before, after, found := strings.Cut(rule, "%")
	if !found {
		return rule
	}
	return before + g.symbol(after[0], depth) + g.rule(after[1:], depth)
}

func checkGenerated(t *testing.T, seed uint64, depth int) {
	t.Helper()
	g := generator{random: rand.New(rand.NewPCG(seed, 0))}
	script := g.symbol('L', depth)
	if problem := disagreement(script); problem != "" {
		t.Errorf("seed %d, %q: %s", seed, script, problem)
	}
}

func TestGeneratedScripts(t *testing.T) {
	for seed := range uint64(5000) {
		checkGenerated(t, seed, 3+int(seed%8))
	}
}
