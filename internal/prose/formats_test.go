package prose

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// takesFormat has the functions and methods whose first argument is a Format, and whose others fill it in.
var takesFormat = []string{"Sprintf", "Say", "Advise", "AdviseInstead", "CannotJudge", "Add", "held"}

// literal returns the text of a string that is written out, perhaps in several parts.
func literal(expression ast.Expr) (string, bool) {
	switch e := expression.(type) {
	case *ast.BasicLit:
		text, err := strconv.Unquote(e.Value)
		return text, err == nil
	case *ast.BinaryExpr:
		left, leftIsText := literal(e.X)
		right, rightIsText := literal(e.Y)
		return left + right, leftIsText && rightIsText
	}
	return "", false
}

// go vet checks that for package fmt, but cannot for ours.
func TestEachSentenceGetsItsArguments(t *testing.T) {
	checked := 0
	check := func(path string, call *ast.CallExpr) {
		method, isMethod := call.Fun.(*ast.SelectorExpr)
		if !isMethod || !slices.Contains(takesFormat, method.Sel.Name) || len(call.Args) == 0 || call.Ellipsis.IsValid() {
			return
		}
		format, isText := literal(call.Args[0])
		if !isText || !strings.Contains(format, " ") || types.ExprString(method.X) == "fmt" {
			return
		}
		checked++
		unknownVerb := regexp.MustCompile(`%[^ds]`).MatchString(strings.ReplaceAll(format, "%%", ""))
		if Format(format).Arguments() != len(call.Args)-1 || unknownVerb {
			t.Errorf("%s: %q is given %d arguments", path, format, len(call.Args)-1)
		}
	}
	err := filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		usesProse := bytes.Contains(source, []byte(`internal/prose"`)) || strings.Contains(path, "rules")
		if err != nil || !usesProse {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, source, parser.SkipObjectResolution)
		for node := range ast.Preorder(file) {
			if call, isCall := node.(*ast.CallExpr); isCall {
				check(path, call)
			}
		}
		return err
	})
	if err != nil || checked < 200 {
		t.Errorf("checked %d sentences: %v", checked, err)
	}
}
