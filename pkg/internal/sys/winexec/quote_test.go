package winexec

import (
	"encoding/base64"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
)

const systemCmd = `C:\Windows\System32\cmd.exe`

// split reads a command line by the C runtime's rules.
func split(line string) (args []string) {
	var word []byte
	var quoted, started bool
	for line += " "; line != ""; line = line[1:] {
		rest := strings.TrimLeft(line, `\`)
		slashes := len(line) - len(rest)
		switch line = rest; {
		case line[0] == '"':
			if word, started = append(word, strings.Repeat(`\`, slashes/2)...), true; slashes%2 == 1 {
				word = append(word, '"')
			} else {
				quoted = !quoted
			}
		case !quoted && (line[0] == ' ' || line[0] == '\t'):
			if started || slashes > 0 {
				args = append(args, string(word)+strings.Repeat(`\`, slashes))
			}
			word, started = nil, false
		default:
			word, started = append(append(word, strings.Repeat(`\`, slashes)...), line[0]), true
		}
	}
	return args
}

func checkQuoting(t *testing.T, first, second string) {
	args := []string{first, second}
	if _, line, err := CommandLine(`C:\a b\x.exe`, args, systemCmd); err != nil || !slices.Equal(split(line)[1:], args) {
		t.Fatalf("%q became %s: %v", args, line, err)
	}

	_, line, err := CommandLine(systemCmd, CmdArgs(first), systemCmd)
	if multiline := strings.ContainsAny(first, "\r\n"); multiline != (err != nil) || (!multiline && line != `"`+systemCmd+`" /d /s /c "`+first+`"`) {
		t.Fatalf("the script %q became %s: %v", first, line, err)
	}

	program, line, err := CommandLine(`C:\a&b\x.CMD. `, args, systemCmd)
	if unsafe := strings.ContainsAny(first+second, "\"%!\r\n"); unsafe != (err != nil) {
		t.Fatalf("%q for a batch file: %v", args, err)
	} else if !unsafe {
		_, script, _ := strings.Cut(strings.TrimSuffix(line, `"`), ` /c "`)
		if program != systemCmd || !slices.Equal(split(script)[1:], args) {
			t.Fatalf("%q became %s", args, line)
		}
		for i, part := range strings.Split(script, `"`) {
			if i%2 == 0 && strings.ContainsAny(part, "&|<>^(),;=") {
				t.Fatalf("cmd would find syntax in %s", script)
			}
		}
	}

	encoded := PowerShellArgs(first)
	text, err := base64.StdEncoding.DecodeString(encoded[len(encoded)-1])
	units := make([]uint16, len(text)/2)
	if _, _ = binary.Decode(text, binary.LittleEndian, units); err != nil || string(utf16.Decode(units)) != string([]rune(first))+powerShellExit {
		t.Fatalf("the script %q became %q", first, encoded)
	}
}

func TestQuotingKeepsText(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune("ab  \\\\\\\"\t\n%!&|<>^(),;=é😀")
	word := func() (text string) {
		for range random.IntN(7) {
			text += string(alphabet[random.IntN(len(alphabet))])
		}
		return text
	}
	for range 20000 {
		checkQuoting(t, word(), word())
	}
}

func FuzzQuoting(f *testing.F) {
	f.Add(`a\"b\`, "& c")
	f.Fuzz(func(t *testing.T, first, second string) {
		if len(first+second) < 1000 {
			checkQuoting(t, first, second)
		}
	})
}

func TestLongLinesAreRefused(t *testing.T) {
	for path, limit := range map[string]int{`C:\x.exe`: maxLine, `C:\x.bat`: maxCmdLine, systemCmd: maxCmdLine} {
		for length, fits := range map[int]bool{limit - 100: true, limit: false} {
			if _, _, err := CommandLine(path, []string{strings.Repeat("é", length)}, systemCmd); fits != (err == nil) {
				t.Errorf("%d characters for %s: %v", length, path, err)
			}
		}
	}
}
