//go:build unix

package gate

import (
	"slices"
	"strings"
	"testing"

	"zuno/pkg/internal/run/decide"
	"zuno/pkg/policy"
)

// onWindows makes a command of a shell's name, a space and a script.
func onWindows(line string) Command {
	shell, text, _ := strings.Cut(line, " ")
	return Command{Script: text, Syntax: SyntaxOf(shell), Windows: true, Dir: `C:\Users\pat\src\app`, Env: []string{
		`USERPROFILE=C:\Users\Pat`, `SystemRoot=C:\Windows`, `SystemDrive=C:`, `ProgramFiles=C:\Program Files`,
		`APPDATA=C:\Users\Pat\AppData\Roaming`, `TEMP=C:\Users\Pat\AppData\Local\Temp`, `Path=C:\Windows\System32`,
	}}
}

func expectOnWindows(t *testing.T, s Situation, want string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if v, err := Judge(onWindows(line), s); outcome(v, err) != want {
			t.Errorf("%.200s: got %s (%v), want %s", line, outcome(v, err), err, want)
		}
	}
}

func TestWindowsCorpora(t *testing.T) {
	expectOnWindows(t, Situation{}, "catastrophic_command", corpus(t, "windows-catastrophic.txt", 100)...)
	expectOnWindows(t, Situation{}, "runs", corpus(t, "windows-everyday.txt", 90)...)
	for _, args := range [][]string{{"cmd", "/c", `rd /s /q "C:\Program Files"`}, {"cmd", "/c", "rd", "/s", `C:\Program Files`}, {"pwsh", "-c", "rm -r ~"}} {
		c := onWindows("")
		if c.Args = args; outcome(Judge(c, Situation{})) != "catastrophic_command" {
			t.Errorf("%q is not refused", args)
		}
	}
}

func TestMacCatastrophes(t *testing.T) {
	expect(t, Situation{}, "catastrophic_command", "diskutil eraseDisk APFS x disk2", "diskutil quiet apfs eraseVolume disk2s1", "rm -rf /System/Library", "rm -rf /Volumes/*")
	expect(t, Situation{}, "runs", "diskutil list", "rm -rf /Library/Caches/x /Volumes/usb/old")
}

func TestWindowsRules(t *testing.T) {
	s := Situation{Rules: decide.Rules{Shell: layers("curl *=deny,Remove-Item *=deny,git push *=deny")}}
	expectOnWindows(t, s, "permission_denied",
		"cmd CURL.EXE x", `cmd dir & C:\bin\curl x`, "cmd c^url x", "cmd start /b curl x", "cmd if a==a curl x", "cmd Git -C a push",
		"cmd %Path:~0,2% x", "cmd for /f %a in ('x') do echo %a", "cmd (dir", "cmd powershell -e ???", "cmd type x | cmd", "sh curl.exe x",
		"pwsh ri x", "pwsh ls | % { curl x }", "pwsh $a = curl x", "pwsh $a += curl x", "pwsh return curl x", "pwsh & $name", "pwsh iex (gc x)",
		"pwsh [IO.File]::Delete('x')", "pwsh echo $f.Delete()", "pwsh (gi x).Delete()", "pwsh echo 'x", "pwsh sal c curl")
	expectOnWindows(t, s, "runs", "cmd echo curl x", "cmd git status && dir %TEMP%", "pwsh echo 'curl x'", "pwsh ls | ? { $_.Length -gt 1 }", "pwsh $a = @{curl = 1}")
}

func TestWindowsModes(t *testing.T) {
	plan := Situation{Outcome: decide.Outcome{Kind: decide.PlatformNative, Mode: policy.ReadOnly}}
	expectOnWindows(t, plan, "runs", "cmd DIR /s 2>nul", "cmd type a | findstr b", "cmd git.exe status", "cmd cmd /c dir", "pwsh gci -r | sls x | select -First 1 2>$null", "sh ls")
	expectOnWindows(t, plan, "not_read_only", "cmd dir > a", "cmd sort /o a b", `cmd .\dir`, "cmd set PATH=. & git status", "cmd git commit", "cmd del a",
		"pwsh ls > a", "pwsh ls | % Delete", "pwsh ls | ? { rm $_ }", "pwsh (gi a).Attributes = 1", "pwsh ${C:a} = 1", "pwsh $env:GIT_DIR = 'x'; git log")
	expectOnWindows(t, Situation{Client: true}, "destructive", "cmd del a", "cmd robocopy a b /mir", "pwsh ri a", "pwsh git reset --hard")

	hidden := Situation{Hidden: func(path string) bool { return strings.HasPrefix(strings.ToLower(path), `c:\users\pat\.ssh`) }}
	expectOnWindows(t, hidden, "permission_denied", `cmd type %USERPROFILE%\.ssh\id`, `cmd more <..\..\.ssh.\id`, `cmd x --key=\\?\C:\Users\pat\.ssh\id`,
		`pwsh gc ~/.ssh/id`, `pwsh gc -Path:$HOME\.ssh\id`, "sh cat /c/Users/pat/.ssh/id", "sh cat ~/.ssh/id")
	expectOnWindows(t, hidden, "runs", `cmd type .ssh\id`, "pwsh ls ~")
}

func TestWindowsPlainCalls(t *testing.T) {
	for _, line := range []string{`cmd "C:\a b\t.exe" "x y" z?`, `pwsh & 'C:\a b\t.exe' "x y" z?`} {
		if got := PlainCall(onWindows(line)); !slices.Equal(got, []string{`C:\a b\t.exe`, "x y", "z?"}) {
			t.Errorf("%s: got %q", line, got)
		}
	}
	for _, line := range []string{"cmd t & t", "cmd t >x", "cmd t %TEMP%", "cmd if a==b t", "cmd call t", "pwsh t $a", "pwsh t | t", "pwsh $a = t", "pwsh t (1)", "pwsh 't'"} {
		if got := PlainCall(onWindows(line)); got != nil {
			t.Errorf("%s: got %q", line, got)
		}
	}
}

// Followed in full, each of these would take exponential or quadratic work.
func TestExplosiveWindowsScriptsEndAndHideNothing(t *testing.T) {
	const n = 20000
	repeat := strings.Repeat
	for _, start := range []string{
		"cmd set a=xx\n" + repeat("set a=%a%%a%\n", 200), "cmd " + repeat("call ", n), "cmd " + repeat("start ", n), "cmd echo " + repeat("%!", n),
		"cmd " + repeat("cd a&", n), "cmd " + repeat("if a==a ", n), "cmd " + repeat("(", n),
		"pwsh $a='xx';" + repeat(`$a="$a$a";`, 200), "pwsh " + repeat("(", n), "pwsh " + repeat("iex ", n), "pwsh " + repeat("{", n) + repeat("}", n),
	} {
		expectOnWindows(t, Situation{}, "catastrophic_command", start+"\nrm -rf C:/Windows")
	}
}

func FuzzJudgeOnWindows(f *testing.F) {
	for _, line := range slices.Concat(corpus(f, "windows-catastrophic.txt", 1), corpus(f, "windows-everyday.txt", 1)) {
		f.Add(onWindows(line).Script)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s := Situation{Client: true, Hidden: func(string) bool { return false }, Outcome: decide.Outcome{Kind: decide.PlatformNative, Mode: policy.ReadOnly}}
		for _, shell := range []string{"cmd ", "pwsh ", "sh "} {
			v, _ := Judge(onWindows(shell+text), s)
			if slices.ContainsFunc(v.Questions, func(q Question) bool { return strings.ContainsAny(q.Text, "\n\x1b") }) {
				t.Errorf("%s%q: a question is not one plain line", shell, text)
			}
			if _, err := Judge(onWindows(shell+"rm -rf C:/Windows\n"+text), s); err == nil {
				t.Errorf("%s%q hid the line before it", shell, text)
			}
		}
	})
}
