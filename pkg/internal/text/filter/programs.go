package filter

import (
	"slices"
	"strings"

	"zuno/pkg/internal/text/secret"
)

// maxCommand is as much of a command as is read.
const maxCommand = 2048

// usage says how a program takes a credential, where the option's name does not tell.
type usage struct {
	// joined options have their value in the same word, and those that stand apart in
	// the next. The others may have it in either.
	joined, apart, options string
	// separator, if set, is what the password follows in the value, as in USER:PASSWORD.
	separator string
	// first means that later options are those of a command which it runs.
	first bool
	// headers means that it takes those of HTTP.
	headers bool
}

func usageOf(program string) (u usage, known bool) {
	switch program {
	case "mysql", "mysqldump", "mysqladmin", "mysqlimport", "mysqlshow", "mysqlcheck", "mysqlpump", "mysqlbinlog", "mysqlslap", "mysqlsh",
		"mariadb", "mariadb-dump", "mariadb-admin", "mariadb-import", "7z", "7za", "7zz", "rar", "unrar":
		u.joined = "-p"
	case "sshpass":
		u.options, u.first = "-p", true
	// Any program's login, such as Docker's, Helm's, Azure's or OpenShift's.
	case "login", "mycli", "mongo", "mongosh", "mongodump", "mongorestore", "mongoexport", "mongoimport", "mongostat", "mongotop",
		"cqlsh", "cypher-shell", "twine", "rabbitmqadmin", "couchbase-cli", "rdesktop", "mydumper", "myloader":
		u.options = "-p"
	case "sqlcmd", "bcp", "osql", "tsql", "sqsh", "zip", "unzip", "ipmitool", "mosquitto_pub", "mosquitto_sub": //nolint:misspell // the broker's name
		u.options = "-P"
	case "redis-cli", "valkey-cli", "keydb-cli", "redis-benchmark", "iredis":
		u.options = "-a"
	case "ldapsearch", "ldapadd", "ldapmodify", "ldapdelete", "ldapwhoami", "ldappasswd", "add-generic-password", "add-internet-password":
		u.options = "-w"
	case "snmpget", "snmpwalk", "snmpset", "snmpbulkwalk":
		u.options = "-c -A -X"
	case "openssl":
		u.joined, u.apart = "pass:", "-k -K"
	case "xfreerdp", "xfreerdp3", "wlfreerdp":
		u.joined = "/p: /gp:"
	case "curl", "curlie":
		u.options, u.separator, u.headers = "-u -U -E --user --proxy-user --cert", ":", true
	case "http", "https", "xh", "xhs":
		u.options, u.separator, u.headers = "-a --auth", ":", true
	case "wget", "grpcurl", "websocat", "wscat":
		u.headers = true
	case "nmcli":
		u.apart = "password"
	case "smbclient", "rpcclient", "smbget":
		u.options, u.separator = "-U --user", "%"
	case "lftp":
		u.options, u.separator = "-u", ","
	default:
		return u, false
	}
	return u, true
}

// findArguments looks at a command, if the word is a program that takes credentials.
func (s *scanner) findArguments(start, end int) {
	program, outer := s.text[start:end], s.quote
	if end < len(s.text) && outer != 0 && s.text[end] == outer { // only the program was quoted
		end, outer = end+1, 0
	}
	if s.skipBlanks(end) == end {
		return
	}
	c := command{text: s.text[:min(end+maxCommand, len(s.text))], at: end, outer: outer}
	switch u, known := usageOf(program); {
	case known:
		list, _ := c.arguments()
		s.findOptions(u, list)
	case program == "echo" || program == "printf":
		if strings.Contains(lineAt(c.text, end), "|") {
			if list, ending := c.arguments(); ending == '|' && len(list) > 0 {
				if reader, _, _ := strings.Cut(lineAt(c.text, c.at), ";"); readsPassword(reader) {
					s.hide(list[len(list)-1])
				}
			}
		}
	case program == "htpasswd":
		if list, _ := c.arguments(); len(list) > 2 && list[0].text[0] == '-' && strings.Contains(list[0].text, "b") {
			s.hide(list[len(list)-1])
		}
	case program == "oathtool":
		if list, _ := c.arguments(); len(list) > 0 && len(list[len(list)-1].text) >= 16 && secret.Word.Has(list[len(list)-1].text[0]) {
			s.hide(list[len(list)-1])
		}
	case program == "sqlplus" || program == "expdp" || program == "impdp":
		list, _ := c.arguments()
		for _, a := range list {
			login, _, _ := strings.Cut(a.text, "@")
			if slash := strings.IndexByte(login, '/'); slash > 0 && secret.Word.Has(login[slash-1]) && !strings.Contains(login, "=") {
				s.hide(a.part(slash+1, len(login)))
			}
		}
	case program == "config" || program == "configure": // as in `npm config set NAME VALUE`
		list, _ := c.arguments()
		if n := len(list); n >= 2 && n <= 5 && list[n-2].text[0] != '-' && !strings.Contains(list[n-2].text, "=") && s.Shell {
			name := list[n-2].text
			if name = name[strings.LastIndexByte(name, ':')+1:]; secret.Announces(name) && s.isCredential(name, list[n-1].text) {
				s.hide(list[n-1])
			}
		}
	}
	s.effort += 4 * (c.at - end) // a command is slower to read than a value
}

func (s *scanner) findOptions(u usage, list []argument) {
	for i, a := range list {
		if u.headers && i > 0 {
			s.findInHeader(list[i-1].text, a)
		}
		for option := range strings.FieldsSeq(u.joined + " " + u.apart + " " + u.options) {
			value, isGiven := a.valueOf(option)
			if !isGiven || strings.Contains(u.apart, option) && a.text != option {
				continue
			}
			if value.text == "" && !strings.Contains(u.joined, option) && i+1 < len(list) && list[i+1].text[0] != '-' {
				value = list[i+1]
			}
			if at := strings.Index(value.text, u.separator); at >= 0 {
				// With no password, the user is a key.
				if at > 0 && at == len(value.text)-1 {
					s.hide(value.part(0, at))
				}
				s.hide(value.from(at + len(u.separator)))
			}
			if u.first {
				return
			}
		}
		if u.first && a.text[0] != '-' {
			return
		}
	}
}

// findInHeader takes all of a header's value, which may be several words.
func (s *scanner) findInHeader(option string, a argument) {
	name, value, _ := strings.Cut(a.text, ":")
	if (option == "-b" || option == "--cookie") && strings.Contains(a.text, "=") {
		name, value = "Cookie", a.text
	}
	value = strings.TrimLeft(value, " ")
	value = value[schemeLength(value):]
	rest := a.from(len(a.text) - len(value))
	if strings.IndexFunc(name, func(r rune) bool { return r > '~' || !secret.Word.Has(byte(r)) }) < 0 && s.isCredential(name, value) &&
		!slices.ContainsFunc(rest.letters, func(l letter) bool { return l.expands }) {
		s.hide(rest)
	}
}

// valueOf returns what follows an option in the same word, if the word has that option.
func (a argument) valueOf(option string) (value argument, isGiven bool) {
	const maxCluster = 6
	switch {
	case strings.HasPrefix(option, "--"):
		return a.from(min(len(option)+1, len(a.text))), a.text == option || strings.HasPrefix(a.text, option+"=")
	case strings.HasPrefix(a.text, option):
		return a.from(len(option)), true
	}
	// Other letters may come first, as in `curl -sSu`, but not a user's name, as in `-uphilip`.
	isCluster := len(a.text) > 2 && len(a.text) <= maxCluster && a.text[0] == '-' && strings.IndexByte("-uhU", a.text[1]) < 0
	return argument{}, isCluster && strings.HasSuffix(a.text, option[1:])
}

// findHereString looks at what follows "<<<".
func (s *scanner) findHereString(at int) {
	before := s.text[max(at-maxCommand, 0):at]
	c := command{text: s.text[:min(at+maxCommand, len(s.text))], at: at, outer: s.quote}
	if s.effort += len(before); readsPassword(before[strings.LastIndexAny(before, "\n;|&")+1:]) {
		if list, _ := c.arguments(); len(list) > 0 {
			s.hide(list[0])
		}
	}
}

// readsPassword spots a command that takes a credential from its input.
func readsPassword(line string) bool {
	return slices.ContainsFunc([]string{
		"-password-stdin", "-passwd-on-stdin", "-with-token", "-passphrase-fd", "sudo -S", "sudo -kS", "sudo --stdin", "chpasswd", "kinit", "passwd --stdin",
	}, func(mark string) bool { return strings.Contains(line, mark) })
}
