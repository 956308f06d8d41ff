package gateway

import (
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/openai/openai-go/v3/shared/constant"
)

// CheckRequest reports how body departs from the SDK's type for a request.
func CheckRequest(surface Surface, body []byte) error {
	return check(map[Surface]string{Responses: "responses.ResponseNewParams", Chat: "openai.ChatCompletionNewParams"}[surface], body, true)
}

// CheckEvent reports how data departs from the SDK's type for a streamed event.
func CheckEvent(surface Surface, data []byte) error {
	return check(map[Surface]string{Responses: "responses.ResponseStreamEventUnion", Chat: "openai.ChatCompletionChunk"}[surface], data, false)
}

func check(typeName string, data []byte, isRequest bool) error {
	declared, err := loadSDK()
	if err != nil {
		return err
	}
	var value map[string]any
	if err := json.Unmarshal(data, &value); err != nil {
		return err
	}
	if isRequest { // the SDK's streaming methods add this member to the type's own
		if value["stream"] != true {
			return errors.New("stream is not true")
		}
		delete(value, "stream")
	}
	return declared.named(typeName, value)
}

// sdk holds the SDK's declarations, by PACKAGE.NAME. They are read from its source,
// since compiling its 200,000 lines would dominate CI, and since its own decoder
// lets unknown members, missing ones and wrong constants pass.
type sdk struct {
	types    map[string]ast.Expr
	values   map[string][]string   // of an enumeration
	variants map[string][]ast.Expr // of a union, from its AsVariant methods
}

var loadSDK = sync.OnceValues(func() (*sdk, error) {
	// The import keeps the module in go.mod, and has the build download it.
	found, err := exec.Command("go", "list", "-f", "{{.Module.Dir}}", reflect.TypeFor[constant.Response]().PkgPath()).Output()
	if err != nil {
		return nil, fmt.Errorf("finding the SDK's source: %w", err)
	}
	s := &sdk{map[string]ast.Expr{}, map[string][]string{}, map[string][]ast.Expr{}}
	for _, name := range []string{"responses/response.go", "chatcompletion.go", "completion.go", "shared/shared.go"} {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(strings.TrimSpace(string(found)), name), nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, fmt.Errorf("reading the SDK's source: %w", err)
		}
		s.declare(file)
	}
	return s, nil
})

func (s *sdk) declare(file *ast.File) {
	prefix, aliases := file.Name.Name+".", map[string]bool{}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.TypeSpec:
			s.types[prefix+node.Name.Name], aliases[node.Name.Name] = node.Type, node.Assign.IsValid()
		case *ast.ValueSpec:
			if name, ok := node.Type.(*ast.Ident); ok && len(node.Values) == 1 && !aliases[name.Name] {
				s.values[prefix+name.Name] = append(s.values[prefix+name.Name], strings.Trim(types.ExprString(node.Values[0]), `"`))
			}
		case *ast.FuncDecl:
			if node.Recv != nil && strings.HasPrefix(node.Name.Name, "As") && node.Name.Name != "AsAny" {
				union := prefix + types.ExprString(node.Recv.List[0].Type)
				s.variants[union] = append(s.variants[union], node.Type.Results.List[0].Type)
			}
		default:
			return true
		}
		return false
	})
}

func (s *sdk) named(name string, value any) error {
	pkg, _, _ := strings.Cut(name, ".")
	if variants := s.variants[name]; variants != nil {
		return s.oneOf(pkg, variants, value)
	}
	if values := s.values[name]; values != nil && !slices.Contains(values, fmt.Sprint(value)) {
		return fmt.Errorf("%v is no %s", value, name)
	}
	if s.types[name] == nil {
		return fmt.Errorf("the SDK has no type %s", name)
	}
	return s.fits(pkg, s.types[name], value)
}

var errOtherVariant = errors.New("wrong constant")

func (s *sdk) oneOf(pkg string, variants []ast.Expr, value any) error {
	problems := []error{errors.New("no variant fits")}
	for _, variant := range variants {
		err := s.fits(pkg, variant, value)
		if err == nil {
			return nil
		}
		if !errors.Is(err, errOtherVariant) {
			problems = append(problems, fmt.Errorf("as %s: %w", types.ExprString(variant), err))
		}
	}
	return errors.Join(problems...)
}

func (s *sdk) fits(pkg string, want ast.Expr, value any) error {
	var ok bool
	switch want := want.(type) {
	case *ast.StarExpr:
		return s.fits(pkg, want.X, value)
	case *ast.IndexExpr: // param.Opt[T]
		return s.fits(pkg, want.Index, value)
	case *ast.SelectorExpr:
		return s.named(types.ExprString(want), value)
	case *ast.StructType:
		return s.fitsStruct(pkg, want, value)
	case *ast.MapType:
		_, ok = value.(map[string]any)
	case *ast.ArrayType:
		var items []any
		items, ok = value.([]any)
		for i, item := range items {
			if err := s.fits(pkg, want.Elt, item); err != nil {
				return fmt.Errorf("[%d]: %w", i, err)
			}
		}
	case *ast.Ident:
		switch want.Name {
		case "string", "bool", "float64", "int64":
			ok = fmt.Sprintf("%T", value) == strings.Replace(want.Name, "int", "float", 1)
		default:
			return s.named(pkg+"."+want.Name, value)
		}
	}
	if !ok {
		return fmt.Errorf("a %T is no %s", value, types.ExprString(want))
	}
	return nil
}

func (s *sdk) fitsStruct(pkg string, want *ast.StructType, value any) error {
	members, isObject := value.(map[string]any)
	var variants []ast.Expr
	fields, tags := map[string]ast.Expr{}, map[string]reflect.StructTag{}
	for _, field := range want.Fields.List {
		if field.Tag == nil {
			continue
		}
		tag := reflect.StructTag(strings.Trim(field.Tag.Value, "`"))
		name, options, _ := strings.Cut(tag.Get("json"), ",")
		if fixed := tag.Get("default"); fixed != "" && members[name] != fixed {
			return fmt.Errorf("%s: %w", name, errOtherVariant)
		}
		if strings.Contains(options, "inline") {
			variants = append(variants, field.Type)
		}
		fields[name], tags[name] = field.Type, tag
	}
	if variants != nil {
		return s.oneOf(pkg, variants, value)
	}
	if !isObject {
		return fmt.Errorf("a %T is no object", value)
	}
	for name, tag := range tags {
		if _, present := members[name]; !present && strings.Contains(tag.Get("api"), "required") {
			return fmt.Errorf("%s is missing", name)
		}
	}
	for name, member := range members {
		switch tag := tags[name]; {
		case fields[name] == nil:
			return fmt.Errorf("%s is unknown", name)
		case tag.Get("default") != "":
		case member == nil && tag.Get("api") != "" && !strings.Contains(tag.Get("json"), "omitzero"):
			// The tags of a response do not say which required members may be null.
		default:
			if err := s.fits(pkg, fields[name], member); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return nil
}
