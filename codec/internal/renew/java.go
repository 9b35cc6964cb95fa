//prose:verbatim these are Java's words
package main

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// class is what the tables need of a Java class. It is read by the plain form that RocketMQ's own have.
type class struct {
	name, parent string
	// isHeader is set if it says so itself. Its subclasses are headers too.
	isHeader, isAbstract bool
	// requestCode names the constant of the request whose header it is, or is "".
	requestCode string
	fields      []field
	// constants are its static numbers, and enum the values of its first enum.
	constants, enum []constant
}

type field struct{ name, javaType string }

type constant struct {
	name   string
	number int
}

var (
	commentOrText = regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`)
	action        = regexp.MustCompile(`@RocketMQAction\(\s*(?:value\s*=\s*)?RequestCode\.(\w+)`)
	annotation    = regexp.MustCompile(`@\w+(?:\s*\([^)]*\))?`)
	classHead     = regexp.MustCompile(`(abstract\s+)?\b(?:class|enum)\s+(\w+)(?:\s+extends\s+(\w+))?([^{]*)\{`)
	enumBody      = regexp.MustCompile(`\benum\s+\w+\s*\{([^;}]*)`)
	enumValue     = regexp.MustCompile(`^\s*(\w+)\s*(?:\(\s*\(byte\)\s*(\d+))?`)
	variable      = regexp.MustCompile(`^([^()=]*?)([\w.]+)(?:<[^=]*>)?\s+(\w+)\s*(?:=(?s:(.*)))?$`)
)

// readClass returns the first class or enum of a file, or nil.
func readClass(source string) *class {
	source = commentOrText.ReplaceAllString(source, " ")
	c := &class{}
	found := action.FindStringSubmatch(source)
	if found != nil {
		c.requestCode = found[1]
	}

	source = annotation.ReplaceAllString(source, " ")
	head := classHead.FindStringSubmatch(source)
	if head == nil {
		return nil
	}
	c.isAbstract = head[1] != ""
	c.name = head[2]
	c.parent = head[3]
	c.isHeader = strings.Contains(head[4], "CommandCustomHeader")
	c.enum = readEnum(source)

	_, body, _ := strings.Cut(source, head[0])
	for _, member := range members(body) {
		c.addMember(member)
	}
	return c
}

// members returns the declarations in the body of a class, without their own bodies.
func members(body string) []string {
	var outer strings.Builder
	depth := 0
	for _, r := range body {
		switch {
		case r == '{':
			depth++
			outer.WriteString("();") // so that an inner class looks like a method, and not like a field
		case r == '}':
			depth--
		case depth == 0:
			outer.WriteRune(r)
		}
		if depth < 0 {
			break
		}
	}
	return strings.Split(outer.String(), ";")
}

func (c *class) addMember(declaration string) {
	parts := variable.FindStringSubmatch(strings.TrimSpace(declaration))
	if parts == nil {
		return
	}
	modifiers, javaType, name, value := parts[1], parts[2], parts[3], parts[4]
	if !slices.Contains(strings.Fields(modifiers), "static") {
		c.fields = append(c.fields, field{name: name, javaType: javaType})
		return
	}
	number, err := strconv.ParseInt(strings.TrimSpace(value), 0, 32)
	if err == nil {
		c.constants = append(c.constants, constant{name: name, number: int(number)})
	}
}

// readEnum numbers the values by the byte that each is given, or else by their order.
func readEnum(source string) []constant {
	body := enumBody.FindStringSubmatch(source)
	if body == nil {
		return nil
	}
	var values []constant
	for text := range strings.SplitSeq(body[1], ",") {
		value := enumValue.FindStringSubmatch(text)
		if value == nil {
			continue
		}
		number, err := strconv.Atoi(value[2])
		if err != nil {
			number = len(values)
		}
		values = append(values, constant{name: value[1], number: number})
	}
	return values
}

// lineage returns a class and then its ancestors, as far as they are among classes.
func lineage(name string, classes map[string]*class) []*class {
	var line []*class
	for c := classes[name]; c != nil && !slices.Contains(line, c); c = classes[c.parent] {
		line = append(line, c)
	}
	return line
}
