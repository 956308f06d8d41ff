// Package secret recognises credentials, by the name of a variable or by their
// own shape, and removes them from an environment.
package secret

import "strings"

// Alphabet is the ASCII letters and digits, and the punctuation that it lists.
type Alphabet string

// The alphabets of tokens.
const (
	Alphanumeric Alphabet = ""
	Word         Alphabet = "_-"
	Dotted       Alphabet = "_-."
)

// Has reports whether b is in the alphabet.
func (a Alphabet) Has(b byte) bool {
	return b|0x20 >= 'a' && b|0x20 <= 'z' || b >= '0' && b <= '9' || strings.IndexByte(string(a), b) >= 0
}

// Shape is a kind of token: a prefix, and then at least Length bytes of Body.
type Shape struct {
	Prefix string
	Length int
	Body   Alphabet
}

// JWTPrefix is how a JSON object starts in base64.
const JWTPrefix = "eyJ"

var shapes = [...]Shape{
	// Clouds and vaults.
	{"AKIA", 16, Alphanumeric}, {"ASIA", 16, Alphanumeric}, {"AIza", 35, Word}, {"ya29.", 20, Dotted}, {"GOCSPX-", 20, Word},
	{"dop_v1_", 40, Alphanumeric}, {"hvs.", 24, Word}, {"AGE-SECRET-KEY-", 50, Alphanumeric},
	// Forges.
	{"ghp_", 30, Alphanumeric}, {"gho_", 30, Alphanumeric}, {"ghu_", 30, Alphanumeric}, {"ghs_", 30, Dotted}, {"ghr_", 30, Alphanumeric},
	{"github_pat_", 30, Word}, {"glpat-", 20, Dotted}, {"glrt-", 20, Dotted}, {"gldt-", 20, Dotted},
	// Chat and payments.
	{"xoxb-", 10, Word}, {"xoxp-", 10, Word}, {"xoxa-", 10, Word}, {"xoxr-", 10, Word}, {"xoxs-", 10, Word}, {"xapp-", 10, Word},
	{"sk_live_", 16, Alphanumeric}, {"rk_live_", 16, Alphanumeric}, {"sk_test_", 24, Alphanumeric}, {"whsec_", 24, "+/="},
	{"shpat_", 32, Alphanumeric}, {"sq0atp-", 22, Word},
	// Addresses that let anyone post.
	{"hooks.slack.com/services/", 20, "/"}, {"discord.com/api/webhooks/", 40, "/_-"}, {"discordapp.com/api/webhooks/", 40, "/_-"},
	// Monitoring and trackers.
	{"glsa_", 32, Word}, {"sntrys_", 40, "+/=_"}, {"lin_api_", 40, Alphanumeric}, {"ATATT3", 40, "_-="}, {"PMAK-", 40, Word},
	// Registries.
	{"npm_", 36, Alphanumeric}, {"pypi-", 50, Word}, {"dckr_pat_", 20, Word}, {"rubygems_", 48, Alphanumeric},
	// Model providers.
	{"sk-", 20, Word}, {"hf_", 30, Alphanumeric}, {"gsk_", 40, Alphanumeric}, {"xai-", 40, Alphanumeric},
	{JWTPrefix, 15, Dotted},
}

// Shapes lists the tokens that scrubbing and redaction know. Callers must not change it.
func Shapes() []Shape { return shapes[:] }

// In reports whether text holds something shaped like a credential.
func In(text string) bool {
	if strings.Contains(text, "PRIVATE KEY") || hasSecretURL(text) {
		return true
	}
	if !hasLongWord(text) {
		return false
	}
	for _, shape := range shapes {
		if shape.in(text) {
			return true
		}
	}
	return false
}

func (s Shape) in(text string) bool {
	for at := 0; ; {
		i := strings.Index(text[at:], s.Prefix)
		if i < 0 {
			return false
		}
		start := at + i
		at = start + len(s.Prefix)
		// The middle of a word or a part of a path is no token, but a URL's user can be.
		if start > 0 && (Word.Has(text[start-1]) || text[start-1] == '/') && !isURLUser(text[:start], text[start:]) {
			continue
		}
		body := at
		for at < len(text) && s.Body.Has(text[at]) {
			at++
		}
		if at-body >= s.Length {
			return true
		}
	}
}

func isURLUser(before, from string) bool {
	if !strings.HasSuffix(before, "://") {
		return false
	}
	end := strings.IndexAny(from, "@/ \t\n")
	return end >= 0 && from[end] == '@'
}

// hasLongWord rules out most text in one pass: every shape has such a word.
func hasLongWord(text string) bool {
	const shortest = 15
	for start := 0; start+shortest <= len(text); {
		at := start + shortest - 1
		for at >= start && Dotted.Has(text[at]) {
			at--
		}
		if at < start {
			return true
		}
		start = at + 1
	}
	return false
}
