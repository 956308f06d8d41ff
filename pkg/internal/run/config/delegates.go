package config

import (
	"path/filepath"
	"slices"
	"strings"

	"zuno/pkg/internal/text/flags"
	"zuno/pkg/internal/text/jsonc"
	"zuno/pkg/policy"
)

// KeyDelegates lists the programs that bring a sandbox of their own.
const KeyDelegates = "sandbox.delegates"

// Delegate is a program that may run outside Zuno's sandbox.
type Delegate struct {
	Path   string // absolute
	SHA256 string // in lower-case hexadecimal
}

type delegates func(*Config) *[]Delegate

func (delegates) Kind() Kind                     { return KindDelegates }
func (delegates) Choices() []string              { return nil }
func (field delegates) store(c *Config, v Value) { *field(c) = append(*field(c), v.Delegates...) }

// parse reads a path. A relative one would let each workspace supply the program.
func (delegates) parse(text string, from Origin) (Value, error) {
	path, err := expandPath(text, from)
	if err == nil && !filepath.IsAbs(path) {
		err = policy.Errorf(policy.InvalidConfig, "%s cannot have the relative path %s", from.Name, flags.Quote(text)).
			Hint("give the program's absolute path, or one that starts with ~")
	}
	return Value{Text: path}, err
}

const (
	sha256Digits    = 64
	delegateExample = `{"path": "/opt/tool/bin/tool", "sha256": "64 hexadecimal digits"}`
)

func (d *decoder) delegates(a Assignment, array *jsonc.Value) (list Value, err error) {
	if array.Kind != jsonc.Array {
		return Value{}, d.wrongType(array, a.Key(), jsonc.Array, "["+delegateExample+"]")
	}
	for _, object := range array.Children {
		delegate, err := d.delegate(a, object)
		if err != nil {
			return Value{}, err
		}
		list.Delegates = append(list.Delegates, delegate)
		list.Items = append(list.Items, delegate.Path+" sha256:"+delegate.SHA256)
	}
	return list, nil
}

func (d *decoder) delegate(a Assignment, object *jsonc.Value) (delegate Delegate, err error) {
	if object.Kind != jsonc.Object {
		return delegate, d.wrongType(object, "an item of "+a.Key(), jsonc.Object, delegateExample)
	}
	keys := []string{"path", "sha256"}
	for _, member := range object.Children {
		switch {
		case !slices.Contains(keys, member.Key):
			return delegate, d.fail(member.KeyAt, unknownKey(a.Key()+"[].", member.Key, keys))
		case member.Kind != jsonc.String:
			return delegate, d.wrongType(member, "a delegate's "+member.Key, jsonc.String, delegateExample)
		case member.Key == "path":
			path, err := d.scalar(a, member, a.Key())
			if err != nil {
				return delegate, err
			}
			delegate.Path = path.Text
		default:
			delegate.SHA256 = strings.ToLower(member.Text)
			if len(delegate.SHA256) != sha256Digits || strings.Trim(delegate.SHA256, "0123456789abcdef") != "" {
				return delegate, d.fail(member.At, policy.Errorf(policy.InvalidConfig, "%s is not a SHA-256 hash", flags.Quote(member.Text)).
					Hint("give the 64 hexadecimal digits that `shasum -a 256` or Get-FileHash prints"))
			}
		}
	}
	if delegate.Path == "" || delegate.SHA256 == "" {
		err = d.fail(object.At, policy.Errorf(policy.InvalidConfig, "an item of %s needs both path and sha256", a.Key()).
			Hint("write it as in %s", delegateExample))
	}
	return delegate, err
}
