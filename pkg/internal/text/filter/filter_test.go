package filter

import (
	"math/rand/v2"
	"strings"
	"testing"
)

var shell, project, settings = Options{Shell: true}, Options{Project: true}, Options{}

var program = Options{Shell: true, Program: true}

// samples have § where a credential goes.
var samples = []struct {
	Options
	text string
}{
	{shell, "export GITHUB_TOKEN=§\n"},
	{shell, "[ -n \"$PS1\" ] && export A=1 NPM_TOKEN=\"§\" B_SECRET='§'; echo done # it's set\n"},
	{shell, "# export OLD_API_KEY=§\n"},
	{shell, ": \"${API_TOKEN:=§}\"\nexport A_TOKEN=${A_TOKEN:-§}\n"},
	{shell, "set -gx OPENAI_API_KEY §\nset --export DB_PASSWORD \"§\"\nsetenv X_TOKEN §\n"},
	{shell, "alias api='curl -H \"Authorization: Bearer §\" --password § https://example.com/?access_token=§&a=b'\n"},
	{shell, "export https_proxy=http://me:§@proxy.example.com:3128\n"},
	{shell, "alias db='mysql -u root -p§ app' dump=\"/usr/bin/mysqldump -uphilip -p'§' a\"\ndb() { \"$BIN/mariadb\" -h `hostname` \\\n  -p\"§\" \"$@\"; }\n"},
	{shell, "alias db='mysql -p'\\''§'\\'' app'\nalias b=\"mysql -p\\\"§\\\"\"\nx=`mysql -p§`; y=$(mysql -p§)\n"},
	{shell, "curl -u me@a:§ a; curl -sSu 'me@a:§' a\ncurl --user=$USER:§ -U\"me:§\" a | jq\ncurl -u §: a\nhttp -a me@a:§ a\nlftp -u me,§ a\nsmbclient -U me%§ //a/b\n"},
	{shell, "alias box='sshpass -p § ssh -p 2222 a'\nsshpass -p§ scp a b\ndocker login -u me -p § a && redis-cli -h a -a § # -a b\n"},
	{shell, "tool --token=§ --api-key § -password § -Dapi.token=§\nkeytool -storepass §\nxfreerdp /u:me /p:§\nopenssl enc -k § -keyout a\nngrok config add-authtoken §\n"},
	{shell, "echo § | docker login --password-stdin a\nalias up='echo \"§\" | sudo -S true'\ngh auth login --with-token <<< '§'\nhtpasswd -bc file me §\n"},
	{shell, "npm config set //a.example.com/:_authToken §\ngit config --global github.token §\naws configure set aws_secret_access_key §\nsqlplus me/§@db\n"},
	{shell, "abbr -a db 'mysql -p§'\nalias db \"mysql -p§\"\n"},
	{settings, "[alias]\n\tpr = \"!curl -u me@a:§ https://example.com\"\n"},
	{program, "export API_TOKEN=§\ncurl -u me@a:§ a\n"},
	{project, "STRIPE_SECRET_KEY=§ # live\nexport SENDGRID_API_KEY = \"§\"\nPORT=3000\n"},
	{project, "DB_HOST=db.example.com\nDB_PASSWORD=§\nREDIS_URL=rediss://:§@cache.example.com:6380/0\n"},
	{project, "ACCOUNT='{\"type\": \"service\", \"client_secret\": \"§\"}'\n"},
	{project, "PEM=\"-----BEGIN RSA PRIVATE KEY-----\n§\n-----END RSA PRIVATE KEY-----\"\nA=1\n"},
	{project, "PEM=\"-----BEGIN PRIVATE KEY-----\\n§\\n-----END PRIVATE KEY-----\\n\"\n"},
	{settings, "registry=https://npm.example.com/\n//npm.example.com/:_authToken=§\n//localhost:4873/:_password=\"§\"\n_auth = §\nalways-auth=true\n"},
	{settings, "\"//npm.example.com/:_authToken\" \"§\"\n_authToken §\nregistry \"https://npm.example.com\"\n"},
	{settings, "npmScopes:\n  a:\n    npmAuthToken: §\n    npmAuthIdent: \"§\"\n    npmAlwaysAuth: true\n"},
	{settings, "[global]\nindex-url = https://me:§@pypi.example.com/simple\nextra-index-url =\n  https://§@b.example.com/simple\n"},
	{settings, "[registries.a]\nindex = \"sparse+https://a.example.com/\"\ntoken = \"Bearer §\"\n"},
	{settings, "[install.scopes]\na = { token = \"§\", url = \"https://a.example.com\" }\nb = { username = \"me\", password = '§' }\n"},
	{settings, "<settings><server><id>a</id><username>me</username><password>§</password>\n<passphrase>\n <![CDATA[§]]>\n</passphrase></server></settings>"},
	{settings, "<?xml version=\"1.0\"?>\n<property><name>Private-Token</name>\n<value>§</value></property><!-- password=§ -->"},
	{settings, "<a><add key=\"Username\" value=\"me\" /><add key=\"ClearTextPassword\" value=\"§\"/><add value='§' key='Password'/></a>"},
	{settings, "org.gradle.jvmargs=-Xmx2g -Dhttp.proxyPassword=§ -Da=b\nmavenPassword=§\nsigning.password = §\n"},
	{settings, "[remote \"origin\"]\n\turl = https://me:§@example.com/a.git\n[url \"https://§@example.com/\"]\n\tinsteadOf = gh:\n"},
	{settings, "[http \"https://example.com/\"]\n\textraheader = AUTHORIZATION: basic §\n\textraHeader = \"PRIVATE-TOKEN: §\"\n"},
	{settings, "[credential]\n\thelper = \"!f() { echo username=me; echo \\\"password=§\\\"; }; f\"\n\thelper = !echo password=§\n[github]\n\ttoken = §\n"},
}

// harmless has nothing to filter.
var harmless = []struct {
	Options
	text string
}{
	{shell, "export GITHUB_TOKEN=$(gh auth token) A_TOKEN=\"$B\" PATH=\"$HOME/bin:$PATH\" SSH_ASKPASS=/usr/bin/ask KEYTIMEOUT=1\n"},
	{shell, "alias pwd='pwd -P'\nread -p \"Password: \" x; grep \"token=\" \"$f\"\nif [ \"$token\" = yes ]; then key=Home; fi\nset -o vi\n"},
	{shell, "export A_TOKEN=\nexport B=1\ngit clone https://me:$TOKEN@example.com/a ssh://git@example.com/b\n"},
	{shell, "alias db='mysql -u root -p app' ssh='sshpass -f file ssh -p 22 a'\nmysql -p$PASSWORD -p\"$(pass db)\" -uphilip b\ncurl -u me -u \"me:$TOKEN\" a\n"},
	{shell, "docker run -p 80:80 -u 1000:1000 a; mkdir -p a; echo a | sudo tee b; echo $A | sudo -S b; read a <<< b\ngit config --global user.name Me\nsqlplus / as sysdba\n"},
	{program, "local token=word pass=first KEY=Home\ntoken_type='reserved word'\necho set -g LAST_PWD \"\\$PWD\"\n"},
	{project, "SECRET_KEY=dev\nDB_HOST=127.0.0.1\nDB_PASSWORD=x8Kq2mZp\nDATABASE_URL=postgres://app:x8Kq2mZp@db:5432/app\nAPI_KEY=changeme\nJWT_SECRET=k3J9x8Kq2mZpL0aa71Bc\n"},
	{settings, "//npm.example.com/:_authToken=${NPM_TOKEN}\nauth-type=web\n[registry]\nglobal-credential-providers = [\"cargo:token\"]\n"},
	{settings, "[user]\n\tname = A\n\tsigningkey = 3AA5C34371567BD2\n[alias]\n\tpwd = rev-parse --show-toplevel\n[credential]\n\thelper = store\n[branch \"fix-token\"]\n\tmerge = refs/heads/fix-token\n"},
	{settings, "<settings><password>${env.PASSWORD}</password><add key=\"nuget.org\" value=\"https://api.nuget.org/v3/index.json\"/></settings>"},
}

func inUTF16(text string) string {
	out := []byte("\xff\xfe")
	for _, b := range []byte(text) {
		out = append(out, b, 0)
	}
	return string(out)
}

// savings are the ways in which an editor may save a file.
var savings = []func(string) string{
	func(text string) string { return text },
	func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
	func(text string) string { return strings.TrimSuffix(text, "\n") },
	func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
	inUTF16,
}

func TestOnlyTheCredentialChanges(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
		credential := []byte("q")
		for range 20 + random.IntN(60) {
			credential = append(credential, alphabet[random.IntN(len(alphabet))])
		}
		for _, sample := range samples {
			save := savings[random.IntN(len(savings))]
			text, want := strings.ReplaceAll(sample.text, "§", string(credential)), strings.ReplaceAll(sample.text, "§", StandIn)
			if got := Apply(save(text), sample.Options); got != save(want) {
				t.Fatalf("from %q\n got %q\nwant %q", save(text), got, save(want))
			}
		}
	}
}

func TestHarmlessTextIsUnchanged(t *testing.T) {
	for _, sample := range harmless {
		for _, save := range savings {
			if got := Apply(save(sample.text), sample.Options); got != save(sample.text) {
				t.Errorf("got %q", got)
			}
		}
	}
}

func TestAnAwkwardValueGoesWhole(t *testing.T) {
	for _, c := range []struct {
		Options
		before, value, after string
	}{
		{shell, "A_PASSWORD='", `it'\''s $x`, "' b"},
		{shell, "A_PASSWORD=", `a\ b"c d"e`, ";b"},
		{shell, "A_SECRET=\"", "line\\\"one\nline two", "\"\nB=1"},
		{settings, "password=", "two words;&$x#y", " # note\r\n"},
		{settings, "password=", "one\\\n  two", "\nb=1"},
		{settings, "password=", "(a9!x", "\n"},
		{shell, "mysql -p'", `a b;$c"d`, "' e"},
		{shell, "alias a='curl -u me:", `a\!b:c`, "'"},
		{shell, "MYSQL_OPTS='", "-uroot -psesame", "'"},
		{shell, "tool -k ", "aB3dE5fG7hJ9kL1mN3pQ5rS7", " b"},
		{settings, "npmAuthToken:\u00a0", "sesame", "\n"},
		{shell, `A_PASSWORD="`, `se\$ame`, `"`},
		{shell, "A_PASSWORD=", `$'sesame\n'`, " b"},
		{shell, `A_PASSWORD="`, `0pen-sesame-now$x`, `"`},
		{shell, "curl -H 'Authorization: ", "Bot sesame", "' a"},
		{shell, "wget --header 'Cookie: ", "a=b; session=sesame", "' a"},
		{shell, `curl -H "apikey: `, "sesame", `" -H "Authorization: Bearer $A" -H 'Accept: a/b' https://a:80`},
		{shell, "curl -b ", "sid=sesame", " a"},
		{shell, "nmcli dev wifi connect a password ", "sesame", ""},
		{shell, "oathtool --totp -b ", "JBSWY3DPEHPK3PXP", " | head"},
		{shell, "openssl rsa -passin pass:", "sesame", " a"},
		{program, "password=", "hunter22", "\n"},
		{shell, "echo ", "ghp_" + strings.Repeat("a1", 18), " | login"},
		{project, "NOTIFY=https://hooks.slack.com/services/T01/B01/", "a1B2c3D4e5F6g7H8i9J0k1L2", "\n"},
	} {
		if got := Apply(c.before+c.value+c.after, c.Options); got != c.before+StandIn+c.after {
			t.Errorf("%q: got %q", c.value, got)
		}
	}
}

func TestAPassedVariableKeepsItsValue(t *testing.T) {
	kept := "A_TOKEN=ghp_" + strings.Repeat("a1", 18) + "\nA_URL=\"https://me:pw@example.com\"\n"
	got := Apply(kept+"B_TOKEN=abcdef\n", Options{Keep: func(name string) bool { return name[0] == 'A' }})
	if got != kept+"B_TOKEN="+StandIn+"\n" {
		t.Errorf("got %q", got)
	}
}

func TestTangledTextIsGivenUp(t *testing.T) {
	if got := Apply(strings.Repeat("a=", 100_000), settings); got != "" {
		t.Errorf("got %d bytes", len(got))
	}
}

func FuzzApply(f *testing.F) {
	for _, sample := range append(samples, harmless...) {
		f.Add(strings.ReplaceAll(sample.text, "§", "hunter2hunter2"), sample.Shell, sample.Project)
	}
	f.Fuzz(func(t *testing.T, text string, isShell, isProject bool) {
		got := Apply(text, Options{Shell: isShell, Project: isProject})
		if got == text || strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") {
			return
		}
		// What is not a stand-in is the original's, in order.
		rest := text
		for part := range strings.SplitSeq(got, StandIn) {
			var found bool
			if _, rest, found = strings.Cut(rest, part); !found {
				t.Fatalf("%q became %q", text, got)
			}
		}
	})
}

func BenchmarkApply(b *testing.B) {
	for name, unit := range map[string]string{"script": harmless[0].text + harmless[1].text, "names": "a=", "lines": "a=\"\\\n", "urls": "a://", "colons": "a: ", "braces": "a={}", "commands": "mysql -pa "} {
		text := strings.Repeat(unit, 256<<10/len(unit))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				Apply(text, Options{Shell: name == "script"})
			}
		})
	}
}
