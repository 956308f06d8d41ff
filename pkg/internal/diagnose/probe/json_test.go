package probe

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

// fill gives every exported field that JSON carries a value other than zero, so
// that a field added later is covered too.
func fill(t *testing.T, v reflect.Value, random *rand.Rand) {
	switch kind := v.Kind(); {
	case kind == reflect.String:
		v.SetString(string([]byte{'"', 0xff, byte(random.Uint32()), byte(random.Uint32())}))
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(1<<62 + 1)
	case v.CanUint():
		v.SetUint(1)
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(t, v.Index(0), random)
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, v.Elem(), random)
	case kind == reflect.Struct:
		for i := range v.NumField() {
			switch field := v.Type().Field(i); {
			case !field.IsExported():
			case field.Tag.Get("json") != "-":
				fill(t, v.Field(i), random)
			case field.Name != "RootsAreFinal" && field.Name != "Failure" && field.Name != "Warnings":
				t.Errorf("%s.%s does not travel between the programs", v.Type(), field.Name)
			}
		}
	default:
		t.Errorf("replaceStrings does not look into a %s", v.Type())
	}
}

func roundTrip[T any](t *testing.T) {
	for seed := range uint64(100) {
		var sent, want T
		fill(t, reflect.ValueOf(&sent).Elem(), rand.New(rand.NewPCG(seed, 0)))
		fill(t, reflect.ValueOf(&want).Elem(), rand.New(rand.NewPCG(seed, 0)))
		var text bytes.Buffer
		if err := encode(&text, sent); err != nil || !reflect.DeepEqual(sent, want) {
			t.Fatalf("encoding failed with %v, or changed its argument to %+v", err, sent)
		}
		if got, err := decode[T](&text); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v and %v, want %+v", got, err, want)
		}
	}
}

func TestEveryFieldTravelsUnchanged(t *testing.T) {
	t.Run("settings", roundTrip[Settings])
	t.Run("reply", roundTrip[reply])
}

func TestMalformedSettingsAreRefused(t *testing.T) {
	for _, text := range []string{``, `{`, `{"Other":1}`, `{"Policy":{"Mode":"other"}}`, `{"Policy":{"Workspace":"unquoted"}}`} {
		if got, err := decode[Settings](strings.NewReader(text)); err == nil {
			t.Errorf("%s was taken for %+v", text, got)
		}
	}
}
