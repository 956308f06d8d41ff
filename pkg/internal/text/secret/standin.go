package secret

import "strings"

const (
	digits = "0123456789"
	lower  = "abcdefghijklmnopqrstuvwxyz"
	upper  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	// separators give a token its structure, as in a UUID, a JWT or USER:PASSWORD.
	separators = "-_.:= "
	// minRandom is the fewest characters of a stand-in that are drawn afresh.
	minRandom = 8
	// minBody is how much of a token must follow a word, for that to count as its prefix.
	minBody = 20
)

// StandIn returns another text with the length, public prefix, separators and
// alphabet of value, which is not empty. pick draws a number below its argument.
func StandIn(value string, pick func(int) int) string {
	start := publicPrefix(value)
	keep := func(at int) bool { return at < start || strings.IndexByte(separators, value[at]) >= 0 }
	var body []byte
	for at := range len(value) {
		if !keep(at) {
			body = append(body, value[at])
		}
	}
	if len(body) < minRandom {
		keep = func(int) bool { return false }
	}
	alphabet, text := alphabetOf(string(body)), []byte(value)
	for string(text) == value {
		for at := range text {
			if !keep(at) {
				text[at] = alphabet[pick(len(alphabet))]
			}
		}
	}
	return string(text)
}

// alphabetOf is the smallest usual alphabet that a long body fits. A short one
// gets the largest, or its stand-in could turn up by chance.
func alphabetOf(body string) string {
	for _, alphabet := range [...]string{digits, digits + lower[:6], digits + upper[:6], digits + lower, digits + upper} {
		if len(body) >= 2*minRandom && strings.Trim(body, alphabet) == "" {
			return alphabet
		}
	}
	return digits + lower + upper
}

// publicPrefix is the length of what only says which kind of token value is, such as "sk-ant-api03-".
func publicPrefix(value string) (length int) {
	for _, shape := range Shapes() {
		if strings.HasPrefix(value, shape.Prefix) {
			length = max(length, len(shape.Prefix))
		}
	}
	// The words of a passphrase are no prefix: no long run follows them.
	hasBody := length > 0
	for run := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		hasBody = hasBody || len(run) >= minBody
	}
	for range 3 {
		rest := value[length:]
		end := strings.IndexAny(rest, "-_")
		if !hasBody || end < 2 || end > 7 || len(rest)-end <= minBody || rest[0] < 'a' || strings.Trim(strings.TrimRight(rest[:end], digits), lower) != "" {
			break
		}
		length += end + 1
	}
	return length
}
