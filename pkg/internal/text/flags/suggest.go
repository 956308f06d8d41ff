package flags

import (
	"strconv"
	"strings"

	"zuno/pkg/policy"
)

// longestWord bounds the text that is quoted or compared with valid spellings.
const longestWord = 64

// Quote puts the user's text in quotes for a message, cut short if it is long.
func Quote(text string) string {
	if len(text) > longestWord {
		return strconv.Quote(text[:longestWord]) + "..."
	}
	return strconv.Quote(text)
}

// Suggest adds the [Nearest] spelling, if there is one, as a hint to err.
func Suggest(err *policy.Error, word string, valid []string) *policy.Error {
	if nearest, ok := Nearest(word, valid); ok {
		return err.Hint("did you mean %s?", nearest)
	}
	return err
}

// Nearest returns the valid spelling that word most likely misspells or
// abbreviates. Letter case and leading dashes do not count.
func Nearest(word string, valid []string) (nearest string, ok bool) {
	if len(word) > longestWord {
		return "", false
	}
	bare := func(s string) string { return strings.ToLower(strings.TrimLeft(s, "-")) }
	word = bare(word)
	best := 0
	for _, spelling := range valid {
		candidate := bare(spelling)
		edits := editDistance(word, candidate)
		shorter := min(len(word), len(candidate))
		sharesStem := shorter >= 3 && (strings.Contains(candidate, word) || strings.HasPrefix(word, candidate))
		if (sharesStem || edits <= (shorter+1)/3) && (!ok || edits < best) {
			nearest, best, ok = spelling, edits, true
		}
	}
	return nearest, ok
}

// editDistance counts the insertions, deletions, replacements and swaps of
// neighbours that turn a into b.
func editDistance(a, b string) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, previous, row = previous, row, older
		row[0] = i + 1
		for j := range len(b) {
			replace := previous[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
