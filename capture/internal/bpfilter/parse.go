package bpfilter

import (
	"slices"
)

// qualifier is the words in front of a value, as in "tcp dst port".
type qualifier struct {
	proto string // "tcp", "udp", "ip", "ip6" or empty
	dir   direction
	kind  string // "host", "net", "port" or "portrange"; empty when no qualifier is in force
}

type parser struct {
	tokens []token
	depth  int
	// carried applies to a value that has no qualifier, as in "port 1 or 2".
	carried qualifier
	// valuesOnly is set inside what follows a qualifier, as in "port (1 or 2)".
	valuesOnly bool
}

func parse(tokens []token) (condition, error) {
	p := parser{tokens: tokens}
	return p.expression(endOfText)
}

func (p *parser) peek(ahead int) token { return p.tokens[min(ahead, len(p.tokens)-1)] }

func (p *parser) next() token {
	t := p.tokens[0]
	if t.text != endOfText {
		p.tokens = p.tokens[1:]
	}
	return t
}

// accept consumes and returns the next word if it is one of words.
func (p *parser) accept(words ...string) string {
	if !slices.Contains(words, p.peek(0).text) {
		return ""
	}
	return p.next().text
}

// expression parses up to and including closer. As in tcpdump, "and" and "or"
// bind equally, from left to right.
func (p *parser) expression(closer string) (condition, error) {
	left, err := p.operand()
	if err != nil {
		return nil, err
	}
	for {
		op := p.next()
		switch op.text {
		case closer:
			return left, nil
		case "and", "or":
		case endOfText:
			return nil, op.expected(`")"`)
		default:
			return nil, op.expected(`"and" or "or"`)
		}
		right, err := p.operand()
		if err != nil {
			return nil, err
		}
		if op.text == "and" {
			left = and{left, right}
		} else {
			left = either(left, right)
		}
	}
}

func (p *parser) operand() (condition, error) {
	switch p.peek(0).text {
	case "not", "(":
		return p.nested()
	case "tcp", "udp", "ip", "ip6", "src", "dst", "host", "net", "port", "portrange":
		if !p.valuesOnly {
			return p.primitive()
		}
	}
	return p.value()
}

func (p *parser) nested() (condition, error) {
	opener := p.next()
	if p.depth == maxNesting {
		return nil, opener.refuse("nested more than %d deep", maxNesting)
	}
	p.depth++
	defer func() { p.depth-- }()

	if opener.text == "not" {
		operand, err := p.operand()
		return not{operand}, err
	}
	// In tcpdump a qualifier carries into parentheses and past them, but not out of them.
	outer := p.carried
	inner, err := p.expression(")")
	p.carried = outer
	return inner, err
}

// primitive parses a protocol name, or a qualifier and its values.
func (p *parser) primitive() (condition, error) {
	start := p.peek(0)
	q := qualifier{proto: p.accept("tcp", "udp", "ip", "ip6")}
	dir, hasDir := p.direction()
	q.dir = dir
	q.kind = p.accept("host", "net", "port", "portrange")
	if q.kind == "" && !hasDir {
		p.carried = qualifier{}
		return protocol(q.proto), nil
	}
	if q.kind == "" {
		q.kind = "host"
	}
	isTransport := q.proto == "tcp" || q.proto == "udp"
	isPort := q.kind == "port" || q.kind == "portrange"
	if q.proto != "" && isTransport != isPort {
		return nil, start.refuse(`%s cannot qualify %s: join them with "and"`, q.proto, q.kind)
	}

	p.carried = q
	p.valuesOnly = true
	defer func() { p.valuesOnly = false }()
	return p.operand()
}

func (p *parser) direction() (dir direction, present bool) {
	var opposite string
	switch p.accept("src", "dst") {
	case "src":
		dir = srcOnly
		opposite = "dst"
	case "dst":
		dir = dstOnly
		opposite = "src"
	default:
		return srcOrDst, false
	}
	if p.peek(1).text != opposite {
		return dir, true
	}
	switch p.accept("and", "or") {
	case "and":
		dir = srcAndDst
	case "or":
		dir = srcOrDst
	default:
		return dir, true
	}
	p.next()
	return dir, true
}

func protocol(name string) condition {
	switch name {
	case "ip":
		return ipVersion(4)
	case "ip6":
		return ipVersion(6)
	case "udp":
		return transport(protoUDP)
	}
	return transport(protoTCP)
}
