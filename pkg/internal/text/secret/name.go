package secret

import "strings"

// role is what one word says about the name that it is in.
type role uint8

const (
	neutral role = iota
	// These name a secret, and each more surely than the one before.
	hint     // only with a value that looks generated
	key      // unless it is a key to data, or a file
	token    // unless it is a number, or a parser's
	password // whatever the value
	// These say that the name is not the secret's own.
	about  // after it: TOKEN_URL
	amount // on either side: MAX_TOKENS
	public // before KEY or TOKEN, CACHE_KEY; or anywhere, for a value that looks generated
)

func roleOf(word string) role {
	switch word {
	case "PASS", "PW", "PWD", "PSW", "PSWD", "PASSCODE", "PSK", "PIN", "MNEMONIC", "PHRASE", "OTP", "TOTP":
		return password
	case "PAT", "JWT", "BEARER", "CRED", "CREDS", "AUTHORIZATION":
		return token
	case "AUTH", "OAUTH", "COOKIE", "COOKIES", "SALT", "PEPPER", "COMMUNITY":
		return key
	case "SESSION", "SESSIONID", "SID", "DSN", "WEBHOOK", "HOOK", "LICENSE", "LICENCE", "SIG", "SIGNATURE", "HMAC", "SEED", "SAS", "API", "ACCESS",
		"PRIVATE", "SIGNING", "ENCRYPTION", "SK", "PK", "APPID", "CODE", "LOGIN":
		return hint
	case "FILE", "FILES", "FILENAME", "PATH", "DIR", "DIRECTORY", "HOME", "URL", "URI", "ENDPOINT", "HOST", "SERVER", "DOMAIN", "PORT", "NAME", "NAMES",
		"TYPE", "MODE", "METHOD", "METHODS", "PROVIDER", "BACKEND", "DRIVER", "STORE", "STORAGE", "HELPER", "COMMAND", "CMD", "ALGORITHM", "ALG", "FORMAT",
		"PREFIX", "SUFFIX", "FIELD", "ISSUER", "AUDIENCE", "SCOPE", "SCOPES", "REGION", "ARN", "VERSION", "POLICY", "STRATEGY", "USER", "USERNAME", "USR",
		"EMAIL", "ALIAS", "ENV", "REGEX", "PATTERN", "PROMPT", "SOURCE", "LOCATION", "NAMESPACE", "SAMESITE", "ENCODING", "SCHEME", "SEPARATOR", "DELIMITER",
		"TTL", "TIMEOUT", "EXPIRY", "EXPIRES", "EXPIRE", "EXPIRATION", "LIFETIME", "AGE", "INTERVAL", "DURATION", "THROUGH", "MANAGER", "MODEL", "CLASS",
		"SYMBOL", "CLAIM", "HASHER", "LEVEL", "CONVERTER", "SERIALIZER":
		return about
	case "MAX", "MIN", "NUM", "COUNT", "LIMIT", "LENGTH", "LEN", "SIZE", "BITS", "BUDGET", "ROUNDS", "COST", "PER", "RATE", "THRESHOLD", "TOTAL",
		"SECONDS", "MINUTES", "HOURS", "DAYS", "MS", "ITERATIONS", "ATTEMPTS", "RETRIES", "WINDOW", "HISTORY", "ID":
		return amount
	case "PUBLIC", "PUB", "PUBKEY", "PUBLISHABLE", "CACHE", "SORT", "PARTITION", "PRIMARY", "FOREIGN", "SHARD", "INDEX", "LOOKUP", "IDEMPOTENCY", "OBJECT",
		"PROJECT", "ISSUE", "STATE", "LOCK", "GROUP", "JOBSERVER", "EOS", "BOS", "PAD", "UNK", "STOP", "SPECIAL", "LEADER",
		"QUEUE", "RANGE", "LABEL", "STEP", "PLAN", "COMPLETION",
		"SHA", "HASH", "CHECKSUM", "DIGEST", "INTEGRITY", "FINGERPRINT", "COMMIT", "ETAG", "CERT", "CERTIFICATE", "CA", "NONCE":
		return public
	case "BYPASS", "COMPASS", "MULTIPASS", "OVERPASS", "MONKEY", "HOTKEY", "HOTKEYS", "TURKEY", "VALKEY", "OLDPWD":
		return neutral
	}
	return roleByEnding(strings.TrimSuffix(word, "S"))
}

// roleByEnding reads words that were run together, as in PGPASSWORD, less a final S.
func roleByEnding(word string) role {
	for _, ending := range [...]struct {
		text string
		role role
	}{
		{"PASSWORD", password}, {"PASSWD", password}, {"PASSPHRASE", password}, {"PAS", password}, {"PWD", password}, {"SECRET", password},
		{"TOKEN", token}, {"CREDENTIAL", token}, {"APIKEY", token}, {"KEY", key},
	} {
		if strings.HasSuffix(word, ending.text) {
			return ending.role
		}
	}
	return neutral
}

// meaning is what a whole name says of its value.
type meaning struct {
	// kind is the surest word for a secret, or neutral.
	kind role
	// last means that no other word follows the last such word.
	last                  bool
	about, amount, public bool
	// data means that it is a key to data, or a parser's token.
	data bool
}

func read(name string) (m meaning) {
	previous := neutral
	for name != "" {
		var word string
		if word, name = nextWord(name); word == "" {
			break
		}
		r := roleOf(strings.ToUpper(word))
		if r == key && strings.HasPrefix(name, "0") { // Auth0 is a company
			r = neutral
		}
		switch {
		case r == neutral || r == hint && m.kind > hint:
			m.last = false
		case r <= password:
			m.data = previous == public && r < password && m.kind <= hint
			m.kind, m.last, m.about = max(m.kind, r), true, false
		default:
			m.last = false
			m.about, m.amount, m.public = m.about || r == about, m.amount || r == amount, m.public || r == public
		}
		previous = r
	}
	return m
}

// nextWord cuts at anything but a letter, and where a capital follows a small letter.
func nextWord(name string) (word, rest string) {
	start := 0
	for start < len(name) && !isLetter(name[start]) {
		start++
	}
	end := start
	for end < len(name) && isLetter(name[end]) && (end == start || !isLower(name[end-1]) || !isUpper(name[end])) {
		end++
	}
	return name[start:end], name[end:]
}

// Announces reports whether a name is that of a password, a token or a key.
func Announces(name string) bool {
	m := read(name)
	return m.kind > hint && !m.about && !m.data
}
