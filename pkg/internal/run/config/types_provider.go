package config

import (
	"strconv"
	"strings"

	"zuno/pkg/internal/text/flags"
	"zuno/pkg/policy"
)

// largestInteger bounds a [KindInteger]. In milliseconds it is over 30 years.
const largestInteger = 1_000_000_000_000

// Hidden stands in a report for what may be a secret.
const Hidden = "[hidden]"

// noField is part of the types that have no field: package providers reads the
// assignments.
type noField struct{}

func (noField) Choices() []string    { return nil }
func (noField) store(*Config, Value) {}

// oneOf lists its choices, with spaces between them.
type oneOf string

func (oneOf) Kind() Kind           { return KindChoice }
func (o oneOf) Choices() []string  { return strings.Fields(string(o)) }
func (oneOf) store(*Config, Value) {}

func (o oneOf) Parse(text string, from Origin) (Value, error) {
	i, err := flags.Choose(from.Name, text, o.Choices())
	return Value{Choice: uint8(i), Text: text}, err
}

type integer struct{ noField }

func (integer) Kind() Kind { return KindInteger }

func (integer) Parse(text string, from Origin) (Value, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 1 || n > largestInteger {
		return Value{}, policy.Errorf(policy.InvalidConfig, "%s cannot be %s", from.Name, flags.Quote(text)).
			Hint("give a whole number from 1 to %d", int64(largestInteger))
	}
	return Value{Number: n}, nil
}

type modelName struct{ noField }

func (modelName) Kind() Kind { return KindText }

func (modelName) Parse(text string, from Origin) (Value, error) {
	if id, name, _ := strings.Cut(text, "/"); id == "" || name == "" || len(name) > LongestModelName {
		return Value{}, policy.Errorf(policy.InvalidConfig, "%s cannot be %s", from.Name, flags.Quote(text)).
			Hint("write it as PROVIDER/MODEL, such as openai/gpt-5")
	}
	return Value{Text: text}, nil
}

type apiKey struct{ noField }

func (apiKey) Kind() Kind { return KindText }

func (apiKey) Parse(text string, _ Origin) (Value, error) {
	return Value{Text: Hidden, Secret: text}, nil
}

type baseURL struct{ noField }

func (baseURL) Kind() Kind { return KindText }

func (baseURL) Parse(text string, from Origin) (Value, error) {
	scheme, rest, _ := strings.Cut(text, "://")
	if scheme != "http" && scheme != "https" || rest == "" {
		return Value{}, policy.Errorf(policy.InvalidConfig, "%s is not an http or https URL", from.Name).
			Hint("give the API's root, such as http://127.0.0.1:8787/v1")
	}
	return Value{Text: ShowURL(text), Secret: text}, nil
}

// ShowURL hides a URL's user, password and query, even if it is malformed.
func ShowURL(text string) string {
	scheme, rest, _ := strings.Cut(text, "://")
	user, query := strings.LastIndex(rest, "@"), strings.IndexAny(rest, "?#")
	if query >= 0 {
		if query < user {
			return scheme + "://" + Hidden
		}
		rest = rest[:query+1] + Hidden
	}
	if user >= 0 {
		rest = Hidden + rest[user:]
	}
	return scheme + "://" + rest
}

type variableNames struct{ noField }

func (variableNames) Kind() Kind { return KindNames }

func (variableNames) Parse(text string, from Origin) (Value, error) {
	// The text is not quoted, since it may be the key itself.
	if text == "" || strings.Contains(text, "-") || strings.Trim(text, NameCharacters) != "" {
		return Value{}, policy.Errorf(policy.InvalidConfig, "%s takes the names of variables", from.Name).
			Hint("use ASCII letters, digits and _, as in GATEWAY_KEY; a key itself goes in options.apiKey")
	}
	return Value{Items: []string{text}}, nil
}

// CheckModelName refuses a name that is not PROVIDER/MODEL.
func CheckModelName(name string) error {
	_, err := modelName{}.Parse(name, Origin{Name: "the model"})
	return err
}
