package redact

import (
	"bytes"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"zuno/pkg/internal/text/secret"
)

// Every secret here is made up, and assembled so that no scanner sees one.
func filler(n int) string { return strings.Repeat("a1B2c3D4", n/8+1)[:n] }

func keyBoundary(word string) string { return "-----" + word + " RSA PRIVATE" + " KEY-----" }

func testValues() []string {
	return []string{
		"correct horse", "correct horse battery", "first line\nsecond line", "1", "true", "disabled", "00000000", "",
		"postgres", "sunshine", "xkqjvbwzr", "/usr/bin/helper", "test-secret", "{\n  \"type\": \"service_account\",\n  \"secret\": \"tiger\"\n}",
	}
}

// cases pairs an input with its output, in which # is the marker.
func cases() [][2]string {
	begin, end, line := keyBoundary("BEGIN"), keyBoundary("END"), filler(64)
	token := "ghp" + "_" + filler(36)
	jwt := "ey" + "J" + filler(20) + "." + filler(30) + "." + filler(43)
	return [][2]string{
		{"a " + token + ", b", "a #, b"},
		{"\x1b[1;32m" + token + "\x1b[0m", "\x1b[1;32m#\x1b[0m"},
		{`"a\n` + token + `"`, `"a\n#"`},
		{"?t%3D" + token + "&", "?t%3D#&"},
		{"is " + jwt + ". Next", "is #. Next"},
		{jwt + ".", "#."},
		{"AWS_SECRET_ACCESS_KEY=" + filler(38) + "/+\n", "AWS_SECRET_ACCESS_KEY=#\n"},
		{`"SecretAccessKey": "` + filler(40) + `",`, `"SecretAccessKey": "#",`},
		{"-H 'authorization: Basic dTpw' x", "-H 'authorization: Basic #' x"},
		{"Authorization: Bearer abc\r\n", "Authorization: Bearer #\r\n"},
		{"Bearer " + filler(30), "Bearer #"},
		{"postgres://me:" + "p@ss:w@db:5432/x", "postgres://me:#@db:5432/x"},
		{"redis://:" + "k9@h", "redis://:#@h"},
		{"https://" + token + "@h/r", "https://#@h/r"},
		{"https://u:" + filler(5000) + "@h/r", "https://u:#@h/r"},
		{"a\n" + begin + "\n" + line + "\r\n" + line + "\nAb1\n" + end + "\nb", "a\n#\nb"},
		{`"` + begin + `\n` + line + `\nAb==\n` + end + `\n"`, `"#\n"`},
		{begin + "\n" + line + "\n" + line, "#"},
		{begin + "\n" + line + "\nrm -r build\n", "#\nrm -r build\n"},
		{"k:" + begin + "\nk:" + line + "\nk:Ab1=\nk:" + end + "\n", "k:#\nk:#\nk:#\nk:#\n"},
		{"xcorrect horse, correct horse battery!", "x#, #!"},
		{"DB_PASSWORD=sunshine\n", "DB_PASSWORD=#\n"},
		{`{"token": "sunshine"} --password sunshine`, `{"token": "#"} --password #`},
		{"sunshine", "#"},
		{"a\r\nsunshine\r\nsunshine in\nsunshine\n", "a\r\n#\r\nsunshine in\n#\n"},
		{"mysql -psunshine app; curl -u me:sunshine h", "mysql -p# app; curl -u me:# h"},
		{"mysql\x00-psunshine\x00-u\x00me:sunshine", "mysql\x00-p#\x00-u\x00me:#"},
		{"-p'sunshine' -su 'me:sunshine' --user=me:sunshine", "-p'#' -su 'me:#' --user=me:#"},
		{"a xkqjvbwzr b", "a # b"},
		{`"secret": "tiger"`, "#"},
		{"amqp://app:" + "sunshine@mq", "amqp://app:#@mq"},
		{"db://app:" + "$ecret9@h db://app:" + "password1@h db://app:" + "1234@h", "db://app:#@h db://app:#@h db://app:#@h"},
		{"db://app:${PW:-" + "k3Jx9}@h", "db://app:#@h"},
		{`"Authorization": "Bearer ` + filler(12) + `"`, `"Authorization": "Bearer #"`},
		{"_authToken=" + filler(20), "_authToken=#"},
		{"https://discord.com/api/" + "webhooks/12/" + filler(60) + " x", "https://# x"},
		{"first line\r\nsecond line\r\n", "#\r\n#\r\n"},
	}
}

func harmless() []string {
	return []string{
		`f"postgres://{user}:{password}@{host}"`, "db://${USER}:${PASS}@h db://$user:$db_password@h db://%s:%s@%s db://%(u)s:%(p)s@h db://#{u}:#{p}@h",
		"db://{{user}}:{{pw}}@h db://$(U):$(P)@h 'db://'+u+':'+p+'@'+h db://${U:-postgres}:${P:-postgres}@h db://$env:USER:$env:PASSWORD@h",
		"db://user:password@h db://postgres:postgres@h amqp://guest:guest@h db://me:YOUR_PASSWORD@h db://me:****@h db://me:[password]@h",
		`^db://([^:]+):([^@]+)@ db://(.*):(.*)@`, "uses: docker://alpine:3.20@sha256:abc", "http://localhost:8080?to=me@example.org",
		`"Authorization": "Bearer " + token`, `Authorization: "Bearer "+session.value`, "Authorization: Bearer YOUR_API_KEY", "the authorization token is missing",
		"_authToken = process.env.NPM_AUTH_TOKEN", "Bearer authentication_scheme_name", "import postgres", "POSTGRES_PASSWORD: postgres", "in the sunshine",
		"exec /usr/bin/helper", "/usr/bin/helper\n", "mkdir -p sunshine; a.py:12:sunshine = 1\nsunshine.go", `key = "test-secret"`, `"type": "service_account",`, ".sk-folding-cube-container-inner {", "xox" + "b-your-token-here",
		"ghp" + "_" + strings.Repeat("x", 36), "AK" + "IAIOSFODNN7EXAMPLE", `if line == "` + keyBoundary("BEGIN") + `" { return parsePrivateKeyBlock(rest) }`,
		"1 true disabled 00000000", "correct hors", "http://localhost:8080/a@b ssh://git@h:22/r http://[::1]:80",
		"123e4567-e89b-12d3-a456-426614174000", "task-" + filler(30), "Bearer authentication is basic stuff, token by token",
		"Authorization: Bearer $TOKEN", "npm_package_devDependencies_typescript_eslint_parser=1",
		"base64,ey" + "J" + filler(90) + "\n", "-----BEGIN CERTIFICATE-----\n" + filler(64) + "\n-----END CERTIFICATE-----\n", "\xff\x00é",
	}
}

func TestString(t *testing.T) {
	r := New(testValues()).SparingWords()
	all := cases()
	for _, shape := range secret.Shapes() {
		if shape.Prefix != secret.JWTPrefix {
			all = append(all, [2]string{"x=" + shape.Prefix + filler(shape.Length+9) + " y", "x=# y"})
		}
	}
	for _, text := range harmless() {
		all = append(all, [2]string{text, text})
	}
	for _, c := range all {
		if got := strings.ReplaceAll(r.String(c[0]), Marker, "#"); got != c[1] {
			t.Errorf("%.200q\n got %.200q\nwant %.200q", c[0], got, c[1])
		}
	}
}

func TestAPlainWordIsReplacedAnywhereUnlessSpared(t *testing.T) {
	const text = "login failed with sunshine; import postgres; exec /usr/bin/helper"
	if got := New(testValues()).String(text); got != strings.Replace(text, "sunshine", Marker, 1) {
		t.Errorf("got %q", got)
	}
}

func TestLongValueIsReplacedWhole(t *testing.T) {
	value := filler(3*MaxHeld + 5)
	if got := strings.ReplaceAll(New([]string{value}).String("<"+value+">"), Marker, ""); got != "<>" {
		t.Errorf("left %.80q", got)
	}
}

func TestChecksumsAreLeftAlone(t *testing.T) {
	r, b64 := New(nil), base64.StdEncoding.EncodeToString
	for i := range 20000 {
		sum := sha512.Sum512(fmt.Append(nil, i))
		text := fmt.Sprintf("commit %x\nm v1.0.0 h1:%s\n\"integrity\": \"sha512-%s\"\nchecksum = \"%x\"\n", sum[:20], b64(sum[:32]), b64(sum[:]), sum[32:])
		if got := r.String(text); got != text {
			t.Fatalf("%s became %s", text, got)
		}
	}
}

func TestPromptsComeOutAtOnce(t *testing.T) {
	for _, prompt := range []string{
		"Password: ", "Password:", "$ ", ">>> ", "Continue? [y/N] ", "Authorization: Bearer ", "AWS Secret Access Key [None]: ",
		"Password for 'https://me@example.invalid': ", "Enter token", "50%\r", "Building...",
	} {
		var out strings.Builder
		if _, err := io.WriteString(New(testValues()).Writer(&out), prompt); err != nil || out.String() != prompt {
			t.Errorf("of %q only %q came out: %v", prompt, &out, err)
		}
	}
}

// checkCuts requires that text, written in random pieces, comes out as it does whole.
func checkCuts(t *testing.T, r *Redactor, text string, random *rand.Rand) {
	t.Helper()
	var out bytes.Buffer
	w := r.Writer(&out)
	longest := 1 << random.IntN(8)
	for rest := text; rest != ""; {
		n := min(len(rest), 1+random.IntN(longest))
		_, _ = io.WriteString(w, rest[:n]) // Close repeats any error
		if rest = rest[n:]; len(w.in)-history > MaxHeld {
			t.Fatalf("%d bytes are held", len(w.in)-history)
		}
	}
	if err := w.Close(); err != nil || out.String() != r.String(text) {
		t.Fatalf("%q\n  cut %q\nwhole %q\n%v", text, &out, r.String(text), err)
	}
}

func TestCutsMakeNoDifference(t *testing.T) {
	r, random := New(testValues()).SparingWords(), rand.New(rand.NewPCG(1, 2))
	pieces := append(harmless(), "\n", " ", `\`, ".", "://", ":", "@", "=")
	for _, c := range cases() {
		pieces = append(pieces, c[0][:min(len(c[0]), 300)])
		checkCuts(t, r, c[0], random)
	}
	for range 20000 {
		var text string
		for range 1 + random.IntN(6) {
			piece := pieces[random.IntN(len(pieces))]
			cut := random.IntN(len(piece))
			text += []string{piece, piece[:cut], piece[cut:]}[random.IntN(3)]
		}
		checkCuts(t, r, text, random)
	}
}

func TestHostileInputIsHeldWithinBounds(t *testing.T) {
	r, random := New([]string{strings.Repeat("ab", 500) + "c"}), rand.New(rand.NewPCG(3, 4))
	for _, unit := range []string{"ey" + "J", "://a:", "a", "ab", "-", "bearer ", " ", keyBoundary("BEGIN")} {
		for _, start := range []string{"", "://u:", "ey" + "J", keyBoundary("BEGIN")} {
			checkCuts(t, r, start+strings.Repeat(unit, 3*MaxHeld/len(unit)), random)
		}
	}
}

func TestWriteErrorIsKept(t *testing.T) {
	reader, pipe := io.Pipe()
	reader.Close()
	w := New(nil).Writer(pipe)
	if _, err := io.WriteString(w, "text\n"); !errors.Is(err, io.ErrClosedPipe) || !errors.Is(w.Close(), io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func FuzzCuts(f *testing.F) {
	for c := range slices.Values(cases()) {
		f.Add(c[0], "correct horse", uint64(1))
	}
	f.Fuzz(func(t *testing.T, text, value string, seed uint64) {
		checkCuts(t, New([]string{value}), text, rand.New(rand.NewPCG(seed, 0)))
	})
}
