package policy

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

// notGrants are the fields that neither allow nor forbid anything of the user's choosing.
var notGrants = map[string]string{
	"Workspace":        "where the policy applies",
	"WorkspaceImplied": "where the policy applies",
	"StartHere":        "where a command starts",
	"ProjectFiles":     "where the policy came from",
	"TrustedFiles":     "where the policy came from",
	"OptionalPaths":    "which of the hidden paths may be missing",
	"HelperDir":        "where Zuno is installed",
}

// eachField calls visit with the index of each field, and goes into structs.
func eachField(typ reflect.Type, outer []int, visit func(name string, index []int)) {
	for i := range typ.NumField() {
		field, index := typ.Field(i), slices.Concat(outer, []int{i})
		if field.Type.Kind() == reflect.Struct {
			eachField(field.Type, index, visit)
		} else {
			visit(field.Name, index)
		}
	}
}

func TestEveryFieldIsListedOrIsNoGrant(t *testing.T) {
	if grants := (Policy{}).Grants(); grants != nil {
		t.Errorf("the zero policy lists %v", grants)
	}
	eachField(reflect.TypeFor[Policy](), nil, func(name string, index []int) {
		var p Policy
		switch field := reflect.ValueOf(&p).Elem().FieldByIndex(index); {
		case field.CanInt():
			field.SetInt(1)
		case field.CanUint():
			field.SetUint(1)
		case field.Kind() == reflect.Bool:
			field.SetBool(true)
		case field.Kind() == reflect.String:
			field.SetString("x")
		default:
			field.Set(reflect.MakeSlice(field.Type(), 1, 1))
		}
		grants := p.Grants()
		if _, declared := notGrants[name]; declared {
			if grants != nil {
				t.Errorf("%s is in notGrants, yet lists %v", name, grants)
			}
		} else if len(grants) != 1 || !strings.EqualFold(grants[0].Name, name) || grants[0].Label == "" {
			t.Errorf("%s lists %v: give it a row of its name in Grants, or a reason in notGrants", name, grants)
		}
	})
}
