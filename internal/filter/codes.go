package filter

import (
	"slices"
	"strconv"
	"strings"

	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/textfmt/spelling"
)

func isNumber(text string) bool {
	_, err := strconv.ParseInt(text, 10, 32)
	return err == nil
}

// requestCodes returns the codes that a number, a request's name or a family stands for, or nil.
func requestCodes(text string) []int32 {
	code, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return field.RequestCodes(text)
	}
	return []int32{int32(code)}
}

// codeNames lists the families and the names of requests.
func codeNames() []string { return slices.Concat(field.Families(), field.RequestNames()) }

// codes returns the test for a bare list of requests, such as "10,310" or "send pull".
func (p *parser) codes(words []token) test {
	var codes []int32
	var families []string
	for _, w := range words {
		found := requestCodes(w.plain())
		if found == nil {
			return p.failAtCode(w)
		}
		if field.RequestName(found[0]) == "" {
			p.hint("%s was taken as a request code, and none is known by it; \"%s\" in quotes searches for the text", w.text, w.text)
		}
		codes = append(codes, found...)
		family := strings.ToLower(w.plain())
		if slices.Contains(field.Families(), family) {
			families = append(families, family)
		}
	}
	p.use(field.Shared)
	return func(s *field.Subject) bool {
		if !s.HasRequest() {
			return false
		}
		// A command on gRPC's Telemetry stream can be of a family that the stream's own code is not.
		if slices.Contains(families, s.Op.Family) {
			return true
		}
		if slices.Contains(codes, s.RequestCode) {
			return true
		}
		// The Op's code differs from the request's where a binary header has cut a large code to 16 bits.
		return s.Op.Name != "" && slices.Contains(codes, s.Op.Code)
	}
}

func (p *parser) failAtCode(w token) test {
	nearest := spelling.Nearest(w.text, codeNames())
	if nearest != "" {
		return p.fail(w, "%s is no request code; did you mean %s?", w.text, nearest)
	}
	return p.fail(w, "%s is no request code; put && between tests, and quotes around text to search for", w.text)
}

// isNameOf checks a request's name against all the names that the codes have today.
func isNameOf(codes []int32) check {
	var names []string
	for _, code := range codes {
		names = append(names, field.RequestName(code))
	}
	return func(v *field.Value) bool { return slices.Contains(names, string(v.Text)) }
}

// namedCode compares a code with a name. Requests and responses use the same numbers,
// so a value of "code" also says which of the two it is.
func (p *parser) namedCode(f *field.Field, literal token) check {
	codes := field.RequestCodes(literal.text)
	if codes != nil {
		return func(v *field.Value) bool { return !v.Result && slices.Contains(codes, int32(v.Num)) }
	}
	names := codeNames()
	if f.Name == "code" {
		results := field.ResultsNamed(literal.text)
		if results != nil {
			return isOneOf(results)
		}
		names = append(names, field.ResultNames()...)
	}
	nearest := spelling.Nearest(literal.text, names)
	if nearest != "" {
		return p.refuse(literal, "%s is never %s; did you mean %s?", f.Name, literal.text, nearest)
	}
	return p.refuse(literal, "%s is a number, or a name that rmqsniff codes lists", f.Name)
}

func isOneOf(results []field.Result) check {
	return func(v *field.Value) bool {
		return slices.ContainsFunc(results, func(result field.Result) bool { return result.Is(v) })
	}
}
