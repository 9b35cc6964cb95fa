package filter

import "rmqsniff/internal/filter/field"

// releaseOrder compares releases. A literal with fewer parts stands for all that begin so: 4.9.7 is at most 4.9, and not above it.
func (p *parser) releaseOrder(operator, literal token) check {
	first, last, isRelease := field.ReleaseOrder(literal.text)
	if !isRelease {
		return p.refuse(literal, "a release is written as 5.3.3, 5.3 or 5")
	}
	edge := first
	if operator.is(atMost, greater) {
		edge = last
	}
	return func(v *field.Value) bool { return v.Num != 0 && exactly(edge).holds(operator.kind, v.Num) }
}

// ofRequester limits a test of an exchange to its request. Otherwise an old server would make all its clients look old.
func ofRequester(holds test) test {
	return func(s *field.Subject) bool {
		response := s.Partner
		s.Partner = nil
		result := holds(s)
		s.Partner = response
		return result
	}
}
