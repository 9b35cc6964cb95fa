package texts

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"rmqsniff/internal/prose"
)

// verbatim, in the comment of a declaration or before a file's package clause, says that its English is not for people, and why.
const verbatim = "//prose:verbatim "

// twoWords matches what looks like English.
var twoWords = regexp.MustCompile(`\b[A-Za-z]{2,}[,:]? [a-z]{2,}\b|%[a-z] [a-z]{3,}\b|\b[A-Za-z]{3,} %[a-z]`)

// displayFilter matches a part of one.
var displayFilter = regexp.MustCompile(` in \{|^type == |^[a-z_]+ (in|contains) $`)

// readsText matches the functions whose arguments no user sees.
var readsText = regexp.MustCompile(`^(panic|regexp\.MustCompile|(strings|bytes)\.(Contains|Has|Cut|Index|Trim).*)$`)

func isVerbatim(comment *ast.CommentGroup) bool {
	return comment != nil && slices.ContainsFunc(comment.List, func(c *ast.Comment) bool { return strings.HasPrefix(c.Text, verbatim) })
}

func (s *Source) complain(at ast.Node, format string, args ...any) {
	s.Mistakes = append(s.Mistakes, s.position(at).String()+": "+fmt.Sprintf(format, args...))
}

// check does for a Format what go vet does for package fmt, and looks for English that is not a Format.
func (s *Source) check(file *ast.File) {
	for node := range ast.Preorder(file) {
		call, isCall := node.(*ast.CallExpr)
		if isCall {
			s.checkArguments(call)
			s.noteSummary(call)
		}
	}
	for _, declaration := range file.Decls {
		ast.Inspect(declaration, s.checkTooEarly)
	}
	// codec comes before prose. Its errors are the values of a field.
	isExempt := file.Name.Name == "codec" || slices.ContainsFunc(file.Comments, func(c *ast.CommentGroup) bool { return c.End() < file.Package && isVerbatim(c) })
	if !isExempt {
		ast.Inspect(file, s.checkEnglish)
	}
}

// checkTooEarly finds a text that a package's variable is filled with, before the language is known.
func (s *Source) checkTooEarly(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.FuncDecl, *ast.FuncLit:
		return false
	case *ast.CallExpr:
		function := s.info.Types[node.Fun]
		signature, isCall := function.Type.(*types.Signature)
		givesString := isCall && signature.Results().Len() == 1 && signature.Results().At(0).Type().Underlying() == types.Typ[types.String]
		if givesString && len(node.Args) > 0 && isFormat(s.info.TypeOf(node.Args[0])) {
			s.complain(node, "this is written before the language is known")
		}
	}
	return true
}

func (s *Source) checkEnglish(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.GenDecl:
		return !isVerbatim(node.Doc)
	case *ast.FuncDecl:
		return !isVerbatim(node.Doc)
	case *ast.CallExpr:
		return !readsText.MatchString(types.ExprString(node.Fun))
	case *ast.BasicLit, *ast.BinaryExpr:
		found := s.info.Types[node.(ast.Expr)]
		if found.Value == nil || found.Value.Kind() != constant.String {
			return true
		}
		text := constant.StringVal(found.Value)
		_, isPlainString := found.Type.(*types.Basic) // a type of its own makes it a Format, or a name that code compares
		if isPlainString && twoWords.MatchString(text) && !displayFilter.MatchString(text) {
			s.complain(node, "%s is not a prose.Format", found.Value)
		}
		return false
	}
	return true
}

// noteSummary finds the Formats that a words.Line fills in.
func (s *Source) noteSummary(call *ast.CallExpr) {
	method, isMethod := call.Fun.(*ast.SelectorExpr)
	if !isMethod || len(call.Args) < 2 || !strings.HasSuffix(fmt.Sprint(s.info.TypeOf(method.X)), "words.Line") {
		return
	}
	format := s.info.Types[call.Args[0]]
	if format.Value != nil && isFormat(format.Type) {
		s.InOrder = append(s.InOrder, prose.Format(constant.StringVal(format.Value)))
	}
}

// checkArguments checks a call whose last parameters are a Format and what fills it in.
func (s *Source) checkArguments(call *ast.CallExpr) {
	function, isFunction := s.info.TypeOf(call.Fun).(*types.Signature)
	if !isFunction || !function.Variadic() || call.Ellipsis.IsValid() {
		return
	}
	at := function.Params().Len() - 2
	takesFormat := at >= 0 && isFormat(function.Params().At(at).Type()) && function.Params().At(at+1).Type().String() == "[]any"
	if !takesFormat || s.info.Types[call.Args[at]].Value == nil {
		return
	}
	format := s.info.Types[call.Args[at]].Value
	verbs, args := prose.Verbs(constant.StringVal(format)), call.Args[at+1:]
	if len(verbs) != len(args) {
		s.complain(call, "%s is given %d arguments", format, len(args))
		return
	}
	for i, verb := range verbs {
		given := s.info.TypeOf(args[i])
		basic, isBasic := given.Underlying().(*types.Basic)
		isCount := isBasic && basic.Info()&types.IsInteger != 0 || strings.HasSuffix(given.String(), "prose.List")
		if !strings.ContainsRune("sqw", rune(verb.Letter)) && !(isCount && strings.ContainsRune("dn", rune(verb.Letter))) {
			s.complain(call, "%s cannot write a %s with %%%c", format, given, verb.Letter)
		}
	}
}
