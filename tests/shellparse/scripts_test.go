package shellparse_test

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

var handWritten = []string{
	`cd /tmp && rm -rf "$dir"/* || echo 'rm -rf /' >&2`,
	`git commit -m "$(cat <<'EOF'` + "\nDon't (ever) run `this`\nEOF\n)\"",
	`find . -name '*.o' -exec rm {} \; | xargs -0 -I{} sh -c 'echo {}'`,
	`r\m -r"f" $'\x2f' ''`,
	"a `b \\`c\\`` \"`d \\\"e\\\"`\"",
	`A=$(a) B[1]=x; c=(d $(e)); export F=$(g); let i++`,
	`echo ${a:-$(b)} "${c#$(d)}" $((1 + $(e))) ${f[$(g)]}`,
	`diff <(a | b) <(c) > >(d) 2>&1`,
	`:(){ :|:& };:`,
	`function f { a; }; g() (b)`,
	`if a; then b; elif c; then d; else e; fi >f`,
	`while read -r l; do a "$l"; done < <(b); until c; do d; done`,
	`for a in $(b) do; do c; done; for ((i=0; i<3; i++)); do d; done`,
	`x=$(case a in b) c;; (d|e) f;& *) g;; esac)`,
	`[[ $(a) =~ ^(b|c)$ && ! -f d ]] && ((e++)) && [ -f g ]`,
	`time a | b; ! c; coproc n { d; }`,
	`echo a#b # c; d`,
	`echo if then fi { } done; ls x!(a|b)`,
	"a <<A <<-'B'; b\n$(c) `d` \\$(e)\nA\n\t$(f)\n\tB\ng",
	"a \\\n b &&\n c |\n d",
	`exec {fd}<a 3>&-; b &>c; d <<<$(e)`,
}

func TestHandWrittenScripts(t *testing.T) {
	for _, script := range handWritten {
		if problem := disagreement(script); problem != "" {
			t.Errorf("%q: %s", script, problem)
		}
	}
}

// contested matches syntax on which the reference departs from bash, or leaves
// text unparsed. The unit tests of pkg/shellwords state the reading wanted there.
var contested = regexp.MustCompile(`[^\t\n -~]` + // it drops carriage returns and NULs
	`|\\\n|\\$` + // it joins lines only in some tokens
	`|[?*+@]\([^)]*[\\'"$<>(` + "`]" + `|!\(` + // it does not look inside an extglob
	`|=.*\[|(^|\W)\+=` + // it takes /=[ and += for assignments
	`|(?s:=\(.*\)[^\s;&|])` + // it ends a word after a=(), where bash reads on
	`|[?*+@]\(\)` + // it takes @() for a function
	`|[<>]&\s*-\S` + // >&-a runs a
	`|\$'[^']*\\` + // it decodes as printf does
	`|(?s:(\$[{\[]|\(\(|\w\[).*('|[<>]\())` + // quotes and <( ) inside expansions
	"|(?s:`.*(\\\\|#|'|\"|<<|\\$[({]))" + // it parses backquotes before finding their end
	`|\b(time|coproc|let)\b`) // it gives these other grammars

func FuzzAgainstReference(f *testing.F) {
	for i, script := range handWritten {
		f.Add(script, uint64(i))
	}
	f.Fuzz(func(t *testing.T, script string, seed uint64) {
		checkGenerated(t, seed, 6)
		if contested.MatchString(script) {
			return
		}
		// Each parser accepts some scripts that bash refuses, so only the
		// scripts that both accept are compared.
		got, err := ours(script)
		want, referenceErr := reference(script)
		if problem := difference(got, want); err == nil && referenceErr == nil && problem != "" {
			t.Errorf("%q: %s", script, problem)
		}
	})
}

var shebang = regexp.MustCompile(`^#! ?\S*/(env +)?(ba|da)?sh\s`)

// installedScript returns the file's text if it is a readable shell script.
func installedScript(path string) (string, bool) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	file, err := os.Open(path)
	if err != nil {
		return "", false
	}
	defer file.Close()
	reader := bufio.NewReader(file)
	if head, _ := reader.Peek(64); !shebang.Match(head) {
		return "", false
	}
	text, err := io.ReadAll(reader)
	return string(text), err == nil
}

// Some installed scripts turn into Tcl or binary data after an exec, so a
// script that the reference refuses is counted but not required to parse.
func TestInstalledScripts(t *testing.T) {
	for _, directory := range []string{"/usr/bin", "/usr/sbin"} {
		paths, _ := filepath.Glob(directory + "/*") // the pattern is valid
		var scripts, parsed, agreed, commands int
		for _, path := range paths {
			script, ok := installedScript(path)
			if !ok {
				continue
			}
			scripts++
			got, err := ours(script)
			if err == nil {
				parsed++
			}
			if want, referenceErr := reference(script); referenceErr != nil {
				t.Logf("%s: our error: %v; the reference's: %v", path, err, referenceErr)
			} else if problem := difference(got, want); err != nil || problem != "" {
				t.Errorf("%s: error %v; %s", path, err, problem)
			} else {
				agreed++
				commands += len(got)
			}
		}
		t.Logf("%s: %d scripts, %d parsed, %d agree on their %d commands", directory, scripts, parsed, agreed, commands)
		if directory == "/usr/bin" && agreed == 0 {
			t.Error("no script in /usr/bin was compared")
		}
	}
}
