package config

import (
	"strconv"
	"strings"

	"zuno/pkg/internal/text/flags"
	"zuno/pkg/internal/text/jsonc"
	"zuno/pkg/policy"
)

// LargestWhole bounds a [KindWhole]. In milliseconds it is over 30 years.
const LargestWhole = 1_000_000_000_000

// LongestModelName bounds a model's name, which may hold any character.
const LongestModelName = 256

// Hidden stands in a report for what may be a secret.
const Hidden = "[hidden]"

// unstored is part of the types that have no field: [Config.Model] reads the
// assignments.
type unstored struct{}

func (unstored) Choices() []string    { return nil }
func (unstored) store(*Config, Value) {}

// oneOf lists its choices, with spaces between them.
type oneOf string

func (oneOf) Kind() Kind           { return KindChoice }
func (o oneOf) Choices() []string  { return strings.Fields(string(o)) }
func (oneOf) store(*Config, Value) {}

func (o oneOf) parse(text string, from Origin) (Value, error) {
	i, err := flags.Choose(from.Name, text, o.Choices())
	return Value{Choice: uint8(i), Text: text}, err
}

type whole struct{ unstored }

func (whole) Kind() Kind { return KindWhole }

func (whole) parse(text string, from Origin) (Value, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 1 || n > LargestWhole {
		return Value{}, policy.Errorf(policy.InvalidConfig, "%s cannot be %s", from.Name, flags.Quote(text)).
			Hint("give a whole number from 1 to %d", int64(LargestWhole))
	}
	return Value{Number: n}, nil
}

func (d *decoder) whole(a Assignment, v *jsonc.Value) (Value, error) {
	none := a.Setting.None
	if v.Kind != jsonc.Number {
		if none != "" && v.Kind != jsonc.String && v.Text == none {
			return Value{}, nil
		}
		return Value{}, d.wrongType(v, a.Key(), jsonc.Number, strings.TrimSuffix(a.Setting.Placeholder+" or "+none, " or "))
	}
	value, err := a.Setting.Type.parse(v.Text, a.Origin)
	if err != nil {
		return Value{}, d.fail(v.At, err)
	}
	return value, nil
}

type modelName struct{ unstored }

func (modelName) Kind() Kind { return KindText }

func (modelName) parse(text string, from Origin) (Value, error) {
	if id, name, _ := strings.Cut(text, "/"); id == "" || name == "" || len(name) > LongestModelName {
		return Value{}, policy.Errorf(policy.InvalidConfig, "%s cannot be %s", from.Name, flags.Quote(text)).
			Hint("write it as PROVIDER/MODEL, such as openai/gpt-5")
	}
	return Value{Text: text}, nil
}

type apiKey struct{ unstored }

func (apiKey) Kind() Kind { return KindText }

func (apiKey) parse(text string, _ Origin) (Value, error) {
	return Value{Text: Hidden, secret: text}, nil
}

type baseURL struct{ unstored }

func (baseURL) Kind() Kind { return KindText }

func (baseURL) parse(text string, from Origin) (Value, error) {
	scheme, rest, _ := strings.Cut(text, "://")
	if scheme != "http" && scheme != "https" || rest == "" {
		return Value{}, policy.Errorf(policy.InvalidConfig, "%s is not an http or https URL", from.Name).
			Hint("give the API's root, such as http://127.0.0.1:8787/v1")
	}
	return Value{Text: ShowURL(text), secret: text}, nil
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

type variableNames struct{ unstored }

func (variableNames) Kind() Kind { return KindNames }

func (variableNames) parse(text string, from Origin) (Value, error) {
	// The text is not quoted, since it may be the key itself.
	if text == "" || strings.Contains(text, "-") || strings.Trim(text, NameCharacters) != "" {
		return Value{}, policy.Errorf(policy.InvalidConfig, "%s takes the names of variables", from.Name).
			Hint("use ASCII letters, digits and _, as in GATEWAY_KEY; a key itself goes in options.apiKey")
	}
	return Value{Items: []string{text}}, nil
}

// withEntry fills the wildcards of key in. An entry for two is PROVIDER/MODEL.
func withEntry(key, entry string) string {
	first, second, _ := strings.Cut(entry, "/")
	return strings.Replace(strings.Replace(key, AnyName, first, 1), AnyName, second, 1)
}
