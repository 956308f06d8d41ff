package secret

import (
	"slices"
	"strings"
)

// Setting reports whether a variable, or an assignment in a settings file, holds
// a secret. The name may be in any style; the value is without its quotes. In
// doubt the answer is yes, since a leak is worse than a loss.
func Setting(name, value string) bool {
	return named(name, value) || In(value) || assigns(value) || databaseLogin(name, value)
}

// named judges a value as a whole, by what its name says.
func named(name, value string) bool {
	if value == "" {
		return false
	}
	m := read(name)
	if m.kind == neutral {
		return !m.public && !m.amount && !m.about && (random(value) || userAndPassword(value) || strings.HasPrefix(name, "x-") && opaque(value))
	}
	if isSwitch(value) || Placeholder(value) || namesake(name, value) {
		return false
	}
	number := all(value, func(b byte) bool { return isDigit(b) || b == '.' }) || len(value) <= 10 && strings.HasPrefix(value, "0x")
	address := strings.Contains(value, "://")
	switch {
	case m.data && m.kind == key: // a database's PRIMARY_KEY may be either
		return random(value) && !strings.Contains(strings.ToUpper(name), "PUB")
	case m.data && !opaque(value), m.amount && number:
		return false
	case number && m.kind < password && len(value) <= 6 && (!m.last || strings.HasSuffix(name, "TOKENS")):
		return false
	case m.about:
		return !address && !IsPath(value) && opaque(value)
	case m.kind == password:
		return m.last && (!address || !strings.HasSuffix(name, "PROXY_PASS")) || !address && !IsPath(value)
	case m.kind == token:
		return !isMethod(value) && (!number || len(value) > 3) && (m.last || !address && !IsPath(value))
	case address || IsPath(value):
		return false
	case m.kind == key && m.last:
		return !isMethod(value)
	case m.kind == key:
		// The name may go on to say which key it is, as in API_KEY_STAGING.
		name = strings.ToUpper(name)
		return random(value) || strings.Contains(name, "ACCESS_KEY") ||
			!m.amount && (opaque(value) || strings.Contains(name, "_KEY_") || strings.Contains(name, "AUTH") && strings.Contains(value, ":"))
	}
	return userAndPassword(value) || strings.HasSuffix(name, "LOGIN") && strings.Contains(value, ":") || !m.amount && !m.public && (m.last && opaque(value) || random(value))
}

// namesake spots the common settings that are only named like a secret.
func namesake(name, value string) bool {
	name = strings.ToUpper(name)
	switch {
	case strings.HasSuffix(name, "_HEADER"): // the header's name
		return value == "Authorization" || strings.HasPrefix(strings.ToUpper(value), "X-") && all(value, Word.Has) && !opaque(value)
	case strings.HasSuffix(name, "_PIN"), strings.HasSuffix(name, "_PASS"): // of a circuit, or an encoder
		return len(value) <= 2 && all(value, isDigit)
	case strings.HasSuffix(name, "GPG_KEY"), strings.HasSuffix(name, "GPG_KEYS"): // fingerprints, as in Python's and PHP's images
		return !slices.ContainsFunc(strings.Fields(value), func(key string) bool { return len(key) != 40 || strings.Trim(key, "0123456789ABCDEF") != "" })
	case strings.HasSuffix(name, "ROUTING_KEY"): // a queue's, and not PagerDuty's
		return strings.Contains(value, ".") && !opaque(value)
	case strings.HasSuffix(name, "_ENCRYPTION"):
		return isMethod(value)
	}
	return strings.HasSuffix(name, "CAPTCHA_SITE_KEY") || strings.HasSuffix(name, "TURNSTILE_SITE_KEY") // every visitor gets it
}

// databaseLogin spots Oracle's USER/PASSWORD@HOST, and MySQL's -pPASSWORD.
func databaseLogin(name, value string) bool {
	rest, isJDBC := strings.CutPrefix(value, "jdbc:oracle:thin:")
	if login, place, found := strings.Cut(rest, "@"); found {
		user, password, _ := strings.Cut(login, "/")
		_, port, _ := strings.Cut(place, ":")
		if all(user, Word.Has) && user != "" && !strings.Contains(password, "/") && !Placeholder(password) &&
			(isJDBC || strings.HasPrefix(place, "//") || strings.HasPrefix(port, "1521/") || strings.HasPrefix(port, "1521:")) {
			return true
		}
	}
	_, password, found := strings.Cut(value, " -p")
	return found && !Placeholder(firstValue(password)) &&
		(strings.HasPrefix(value, "mysql") || strings.HasPrefix(value, "mariadb") || strings.HasPrefix(name, "MYSQL") && !strings.Contains(name, "FLAGS") && !strings.Contains(name, "LIBS"))
}

// userAndPassword spots the pair by itself, or in a MySQL address.
func userAndPassword(value string) bool {
	user, rest, found := strings.Cut(value, ":")
	return found && all(user, Dotted.Has) && !strings.HasPrefix(user, "sha") &&
		(random(rest) || strings.Contains(rest, "@tcp(") || strings.Contains(rest, "@unix("))
}

// assigns looks for secrets that are named inside a value: in a connection string,
// a URL's query, JSON, an HTTP header or a command line.
func assigns(text string) bool {
	for at := 0; at < len(text); at++ {
		start := at
		for at < len(text) && Dotted.Has(text[at]) {
			at++
		}
		if at == start || at == len(text) {
			continue
		}
		name := text[start:at]
		if (name == "-u" || name == "--user") && isLogin(firstValue(text[at+1:])) {
			return true
		}
		// A build's switches and a log's modules have such words for other reasons.
		if strings.HasPrefix(name, "--enable-") || strings.HasSuffix(text[:start], "::") {
			continue
		}
		if rest, assigned := afterName(name, text[at:]); assigned {
			if named(strings.TrimPrefix(name, "-D"), firstValue(rest)) {
				return true
			}
		}
	}
	return false
}

// isLogin tells curl's USER:PASSWORD from a container's USER:GROUP, as far as one can.
func isLogin(text string) bool {
	user, password, _ := strings.Cut(text, ":")
	return password != "" && password != user && !all(user, isDigit) && !strings.HasPrefix(user, "$") && !Placeholder(password)
}

// afterName returns what follows the sign that gives a name its value.
func afterName(name, rest string) (_ string, assigned bool) {
	switch rest[0] {
	case '=':
		return rest[1:], true
	case '"', '\'':
		if strings.HasPrefix(rest[1:], ":") || strings.HasPrefix(rest[1:], "=") {
			return strings.TrimLeft(rest[2:], " "), true
		}
	case ':': // a header, and not prose such as "fix auth: retry"
		header := strings.HasPrefix(name, "x-") || strings.Contains(name, "-") && isUpper(name[0]) ||
			strings.EqualFold(name, "authorization") || name == "Cookie" || strings.EqualFold(name, "password")
		return strings.TrimLeft(rest[1:], " "), header
	case ' ':
		if strings.HasPrefix(rest, " = ") {
			return rest[3:], true
		}
		return rest[1:], strings.HasPrefix(name, "--") && !strings.HasPrefix(name, "--no-") && !strings.HasPrefix(rest, " -")
	}
	return "", false
}

// maxInner is as much of a value inside another as is needed to judge it.
const maxInner = 128

func firstValue(text string) string {
	text = text[:min(len(text), maxInner)]
	ends := " \t\r\n;&,\"'"
	if text = strings.TrimPrefix(text, `\`); text != "" && (text[0] == '"' || text[0] == '\'') {
		text, ends = text[1:], text[:1]
	}
	if scheme, after, found := strings.Cut(text, " "); found && (strings.EqualFold(scheme, "bearer") || strings.EqualFold(scheme, "basic") || scheme == "token") {
		text = after
	}
	if end := strings.IndexAny(text, ends); end >= 0 {
		text = text[:end]
	}
	if strings.HasPrefix(text, `{`) && !strings.Contains(text, "}") { // an object, whose own names are judged
		return ""
	}
	if !strings.Contains(text, "{") { // the end of the object that it is in
		return strings.TrimRight(text, "}")
	}
	return text
}

// Named is the part of [Setting] that judges a value as a whole, by its name.
func Named(name, value string) bool { return named(name, value) || databaseLogin(name, value) }
