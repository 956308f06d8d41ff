package flags

import (
	"slices"
	"strings"
	"time"

	"zuno/pkg/policy"
)

// Choose returns the index of text in choices. An error names source, which
// is the flag, variable or key that gave the text.
func Choose(source, text string, choices []string) (int, error) {
	if i := slices.Index(choices, text); i >= 0 {
		return i, nil
	}
	err := policy.Errorf(policy.InvalidConfig, "%s cannot be %s", source, Quote(text))
	return 0, Suggest(err, text, choices).Hint("the values are %s", strings.Join(choices, ", "))
}

// Duration reads a length of time such as "90s" or "1h30m". A bare number is
// seconds. An error names source, as in [Choose].
func Duration(source, text string) (time.Duration, error) {
	withUnit := text
	if strings.Trim(text, "0123456789.") == "" {
		withUnit += "s"
	}
	duration, err := time.ParseDuration(withUnit)
	if err != nil || strings.HasPrefix(text, "-") {
		return 0, policy.Errorf(policy.InvalidConfig, "%s cannot be %s", source, Quote(text)).
			Hint("give a length of time, such as 500ms, 90s, 10m or 1h30m; a bare number is seconds")
	}
	return duration, nil
}
