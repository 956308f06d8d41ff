package probe

import (
	"cmp"
	"encoding/json"
	"io"
	"reflect"
	"strconv"
)

// A path may hold any bytes, and package json replaces those that are not UTF-8.
// So between the two programs, every string travels in Go's quoted form.

func encode[T any](w io.Writer, value T) error {
	replaceStrings(reflect.ValueOf(&value).Elem(), strconv.Quote)
	return json.NewEncoder(w).Encode(value)
}

func decode[T any](r io.Reader) (value T, err error) {
	decoder := json.NewDecoder(r)
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&value)
	replaceStrings(reflect.ValueOf(&value).Elem(), func(quoted string) string {
		if quoted == "" { // a field that was left out
			return ""
		}
		text, malformed := strconv.Unquote(quoted)
		err = cmp.Or(err, malformed)
		return text
	})
	return value, err
}

// replaceStrings changes every exported string in v. It copies the slices and
// pointers on the way, since others may share them.
func replaceStrings(v reflect.Value, replace func(string) string) {
	switch kind := v.Kind(); {
	case !v.CanSet():
	case kind == reflect.String:
		v.SetString(replace(v.String()))
	case kind == reflect.Struct:
		for i := range v.NumField() {
			replaceStrings(v.Field(i), replace)
		}
	case kind == reflect.Slice && !v.IsNil():
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			replaceStrings(v.Index(i), replace)
		}
	case kind == reflect.Pointer && !v.IsNil():
		clone := reflect.New(v.Type().Elem())
		clone.Elem().Set(v.Elem())
		v.Set(clone)
		replaceStrings(v.Elem(), replace)
	}
}
