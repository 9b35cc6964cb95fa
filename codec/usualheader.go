package codec

// Clients write their JSON headers without spaces and with double quotes. The
// functions here read runs of such members several times faster than scanMember, to
// which they leave anything else. Each starts at a member and stops after a value.

// How the members of a usual header begin.
const (
	usualCode          = `"code":`
	usualFlag          = `"flag":`
	usualOpaque        = `"opaque":`
	usualVersion       = `"version":`
	usualExtFields     = `"extFields":{`
	usualRemark        = `"remark":"`
	usualLanguage      = `"language":"JAVA"`
	usualSerializeType = `"serializeTypeCurrentRPC":"JSON"`
)

// scanUsualMembers reads the members that every header has. It reports whether there was one.
func (c *Command) scanUsualMembers(s *headerScanner) bool {
	b := s.buf
	began := s.off
	for start := began; ; start = s.off + 1 {
		rest := b[start:]
		end := 0 // stays 0 if the member is not a usual one

		// The compiler turns a comparison into an instruction or two only if it is
		// spelled out like these, with a constant.
		switch {
		case len(rest) < len(usualVersion):
		case string(rest[:len(usualCode)]) == usualCode:
			end = scanUsualNumber(b, start+len(usualCode), &c.Code, &c.Spans.Code)
		case string(rest[:len(usualFlag)]) == usualFlag:
			end = scanUsualNumber(b, start+len(usualFlag), &c.Flag, &c.Spans.Flag)
		case string(rest[:len(usualOpaque)]) == usualOpaque:
			end = scanUsualNumber(b, start+len(usualOpaque), &c.Opaque, &c.Spans.Opaque)
		case string(rest[:len(usualVersion)]) == usualVersion:
			end = scanUsualNumber(b, start+len(usualVersion), &c.Version, &c.Spans.Version)
		case len(rest) >= len(usualExtFields) && string(rest[:len(usualExtFields)]) == usualExtFields:
			s.off = start + len(usualExtFields) - len("{")
			c.scanExtFields(s)
			end = s.off
		case len(rest) >= len(usualLanguage) && string(rest[:len(usualLanguage)]) == usualLanguage:
			end = start + len(usualLanguage)
			c.Language = "JAVA"
			c.Spans.Language = spanOf(end-len(`JAVA"`), end-len(`"`))
		case len(rest) >= len(usualSerializeType) && string(rest[:len(usualSerializeType)]) == usualSerializeType:
			end = start + len(usualSerializeType)
		case string(rest[:len(usualRemark)]) == usualRemark:
			end = c.scanUsualRemark(b, start+len(usualRemark))
		}
		if end == 0 {
			return s.off > began
		}

		s.off = end
		if !s.isAt(',') || s.problem != "" {
			return true
		}
	}
}

// scanUsualNumber reads a number of up to nine digits, which cannot overflow, and
// returns its end. It returns 0 if the value at start is anything else.
func scanUsualNumber(b []byte, start int, number *int32, place *Span) int {
	const maxDigits = 9
	var sum int32
	end := start
	for end < len(b) && isDigit(b[end]) {
		sum = sum*10 + int32(b[end]-'0')
		end++
	}
	if end == start || end-start > maxDigits || end == len(b) {
		return 0
	}
	if b[end] != ',' && b[end] != '}' {
		return 0
	}
	*number = sum
	*place = spanOf(start, end)
	return end
}

// scanUsualRemark reads the string whose content begins at start, and returns its end, or 0 if it has none.
func (c *Command) scanUsualRemark(b []byte, start int) int {
	end, hasEscapes := closingQuote(b, start, '"')
	if end < 0 {
		return 0
	}
	c.remark = quotedText(start, end, hasEscapes)
	return end + len(`"`)
}

// scanUsualExtFields reads extFields whose values are strings. It reports whether there was one.
// Most of a header's bytes pass through this loop.
func (c *Command) scanUsualExtFields(s *headerScanner) bool {
	const betweenKeyAndValue, betweenFields = `":"`, `,"`
	if !s.isAt('"') {
		return false
	}
	b := s.buf
	countBefore := len(c.ext)
	for keyStart := s.off + 1; len(c.ext) < maxExtFields; {
		keyEnd := plainEnd(b, keyStart)
		valueStart := keyEnd + len(betweenKeyAndValue)
		if valueStart > len(b) || string(b[keyEnd:valueStart]) != betweenKeyAndValue {
			break
		}

		// The pair is filled in place. Building it first and then copying it is
		// slower, because the processor waits for the stores before it can copy.
		c.ext = append(c.ext, pair{})
		field := &c.ext[len(c.ext)-1]
		field.key.Span = spanOf(keyStart, keyEnd)
		field.fingerprint = fingerprintOf(b[keyStart:keyEnd])
		field.value.Start = int32(valueStart)

		valueEnd := plainEnd(b, valueStart)
		if valueEnd == len(b) || b[valueEnd] != '"' {
			var hasEscapes bool
			valueEnd, hasEscapes = closingQuote(b, valueEnd, '"')
			if valueEnd < 0 {
				c.ext = c.ext[:len(c.ext)-1]
				break
			}
			field.value = quotedText(valueStart, valueEnd, hasEscapes)
		}
		field.value.End = int32(valueEnd)

		after := valueEnd + 1
		s.off = after
		keyStart = after + len(betweenFields)
		if keyStart > len(b) || string(b[after:keyStart]) != betweenFields {
			break
		}
	}
	return len(c.ext) > countBefore
}
