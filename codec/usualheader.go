package codec

// Clients write their JSON headers without spaces and with double quotes. The two functions
// here read runs of such members several times faster than headerScanner's general methods,
// to which they leave anything else. Each starts at a member and stops after a value.

// scanUsual takes the members that every header has. It reports whether there was one.
func (c *Command) scanUsual(s *headerScanner) bool {
	const (
		code, flag, opaque, version = `"code":`, `"flag":`, `"opaque":`, `"version":`
		ext, java, rpc              = `"extFields":{`, `"language":"JAVA"`, `"serializeTypeCurrentRPC":"JSON"`
	)
	b, before := s.b, s.i
	for i := s.i; ; i = s.i + 1 {
		end := 0
		// Only a comparison spelt out like these becomes an instruction or two.
		switch rest := b[i:]; {
		case len(rest) < len(version):
		case string(rest[:len(code)]) == code:
			end = usualNumber(b, i+len(code), &c.Code, &c.Spans.Code)
		case string(rest[:len(flag)]) == flag:
			end = usualNumber(b, i+len(flag), &c.Flag, &c.Spans.Flag)
		case string(rest[:len(opaque)]) == opaque:
			end = usualNumber(b, i+len(opaque), &c.Opaque, &c.Spans.Opaque)
		case string(rest[:len(version)]) == version:
			end = usualNumber(b, i+len(version), &c.Version, &c.Spans.Version)
		case len(rest) >= len(ext) && string(rest[:len(ext)]) == ext:
			s.i = i + len(ext) - 1
			c.scanExt(s)
			end = s.i
		case len(rest) >= len(java) && string(rest[:len(java)]) == java:
			end = i + len(java)
			c.Language, c.Spans.Language = "JAVA", Span{int32(end - len(`JAVA"`)), int32(end - 1)}
		case len(rest) >= len(rpc) && string(rest[:len(rpc)]) == rpc:
			end = i + len(rpc)
		}
		if end == 0 {
			return s.i > before
		}
		if s.i = end; end == len(b) || b[end] != ',' || s.problem != "" {
			return true
		}
	}
}

// usualNumber reads up to nine digits at start and returns their end, or 0 if the value is anything else.
func usualNumber(b []byte, start int, to *int32, place *Span) int {
	n, i := int32(0), start
	for ; i < len(b) && b[i]-'0' <= 9; i++ {
		n = n*10 + int32(b[i]-'0')
	}
	if i == start || i-start > 9 || i == len(b) || b[i] != ',' && b[i] != '}' {
		return 0
	}
	*to, *place = n, Span{int32(start), int32(i)}
	return i
}

// scanUsualExt takes extFields whose values are strings. It reports whether there was one.
func (c *Command) scanUsualExt(s *headerScanner) bool {
	b, before := s.b, len(c.ext)
	for i := s.i; i < len(b) && b[i] == '"' && len(c.ext) < maxExtFields; i++ {
		keyEnd := plainEnd(b, i+1)
		if keyEnd+3 > len(b) || string(b[keyEnd:keyEnd+3]) != `":"` {
			break
		}
		start := keyEnd + 3
		end, escaped := plainEnd(b, start), false
		if end == len(b) || b[end] != '"' {
			if end, escaped = closingQuote(b, end, '"'); end < 0 {
				break
			}
		}
		// Filled in place, as a copy would wait for the stores that built it.
		c.ext = append(c.ext, pair{})
		p := &c.ext[len(c.ext)-1]
		p.key.Span, p.mark = Span{int32(i + 1), int32(keyEnd)}, markOf(b[i+1:keyEnd])
		p.value = quotedText(start, end, escaped)
		if i, s.i = end+1, end+1; i == len(b) || b[i] != ',' {
			break
		}
	}
	return len(c.ext) > before
}
