package secret

import "strings"

func isUpper(b byte) bool  { return b >= 'A' && b <= 'Z' }
func isLower(b byte) bool  { return b >= 'a' && b <= 'z' }
func isDigit(b byte) bool  { return b >= '0' && b <= '9' }
func isLetter(b byte) bool { return isUpper(b) || isLower(b) }

func all(text string, is func(byte) bool) bool {
	for i := range len(text) {
		if !is(text[i]) {
			return false
		}
	}
	return true
}

// Placeholder reports whether text stands where a value is yet to be put: nothing,
// a variable, a template's field, a format's verb, or a row of stars.
func Placeholder(text string) bool {
	for _, pair := range [...][2]string{
		{"${", "}"}, {"$(", ")"}, {"{", "}"}, {"#{", "}"}, {"%{", "}"}, {"%(", ")s"}, {`\(`, ")"}, {"<", ">"}, {"[", "]"},
		{"%", "%"}, {"@", "@"}, {"__", "__"}, {"'+", "+'"}, {"'.", ".'"}, {"'$", "'"}, {`\${`, "}"}, {"$${", "}"},
	} {
		if inner, opens := strings.CutPrefix(text, pair[0]); opens && strings.HasSuffix(inner, pair[1]) {
			// JSON is no field, and a default is a value.
			return !strings.Contains(inner, `":`) && !strings.Contains(inner, ":-") && !opaque(inner)
		}
	}
	if name, isVariable := strings.CutPrefix(text, "$"); isVariable {
		return len(name) == 1 || all(name, func(b byte) bool { return isUpper(b) || b == '_' }) || Announces(name) && all(name, Word.Has) && !strings.ContainsAny(name, "0123456789")
	}
	return text == "" || len(text) == 2 && text[0] == '%' || len(text) > 2 && strings.Trim(text, "*.…xX") == ""
}

func isSwitch(value string) bool {
	if len(value) > len("disabled") {
		return false
	}
	switch strings.ToLower(value) {
	case "0", "1", "true", "false", "yes", "no", "on", "off", "none", "null", "auto", "always", "never", "enabled", "disabled", "required", "optional":
		return true
	}
	return false
}

// isMethod spots the name of a way to log in.
func isMethod(value string) bool {
	switch strings.ToLower(value) {
	case "basic", "bearer", "digest", "ntlm", "negotiate", "kerberos", "gssapi", "ldap", "oauth", "oauth2", "oidc", "saml", "sso", "iam", "jwt",
		"token", "trust", "md5", "scram-sha-256", "plain", "login", "anonymous", "netrc", "include", "omit", "same-origin":
		return true
	}
	return false
}

// IsPath reports whether a value is a file's path. Base64 can start with a slash too.
func IsPath(value string) bool {
	rooted := len(value) > 3 && isLetter(value[0]) && value[1:3] == `:\`
	for _, start := range [...]string{"/", "~/", "./", "../"} {
		rooted = rooted || strings.HasPrefix(value, start)
	}
	return rooted && strings.ContainsAny(value[1:], `/\.`) && !random(value)
}

// jumps counts the places in a run of letters and digits where words would not
// change between digits, capitals and small letters as often as chance does.
func jumps(text string) (n int) {
	for i := 1; i < len(text); i++ {
		a, b := text[i-1], text[i]
		if isDigit(a) && isLetter(b) || isLetter(a) && isDigit(b) || isLower(a) && isUpper(b) {
			n++
		}
	}
	return n
}

// opaque reports whether text could be a generated key, or just as well a hash.
func opaque(text string) bool {
	return len(text) >= 16 && jumps(text)*5 >= len(text) && !strings.ContainsAny(text, " \t\n")
}

// random reports whether text is base64 or the like. Hashes and identifiers, which
// have letters of one case, are not.
func random(text string) bool {
	if len(text) < 20 || !all(text, Alphabet("+/=_-.~").Has) {
		return false
	}
	var upper, lower int
	for i := range len(text) {
		if isUpper(text[i]) {
			upper++
		} else if isLower(text[i]) {
			lower++
		}
	}
	return min(upper, lower)*7 >= len(text) && jumps(text)*4 >= len(text)-2
}
