package payload

import (
	"bytes"
	"cmp"
	"math"
	"strconv"
)

// Number is a decimal number of any size, which is compared without rounding. It refers to its text.
type Number struct {
	sign int // -1, 0 or 1
	// head and tail are its digits from the first that is not 0, on either side of the point.
	head, tail []byte
	// magnitude is the power of 10 by which 0.digits is multiplied.
	magnitude int64
}

// ParseNumber reads such forms as 12, -0.50 and 1.5e9.
func ParseNumber(text []byte) (n Number, ok bool) {
	n.sign, text = cutSign(text)
	whole, text := cutDigits(text)
	var fraction []byte
	if len(text) > 0 && text[0] == '.' {
		fraction, text = cutDigits(text[1:])
	}
	if len(whole)+len(fraction) == 0 {
		return Number{}, false
	}
	if len(text) > 0 {
		if text[0] != 'e' && text[0] != 'E' {
			return Number{}, false
		}
		exponent, err := strconv.ParseInt(string(text[1:]), 10, 40)
		if err != nil {
			return Number{}, false
		}
		n.magnitude = exponent
	}

	n.head = bytes.TrimLeft(whole, "0")
	n.tail = fraction
	n.magnitude += int64(len(n.head))
	if len(n.head) == 0 {
		n.tail = bytes.TrimLeft(fraction, "0")
		n.magnitude -= int64(len(fraction) - len(n.tail))
	}
	if n.digitCount() == 0 {
		return Number{}, true
	}
	return n, true
}

func cutSign(text []byte) (sign int, rest []byte) {
	switch {
	case len(text) > 0 && text[0] == '-':
		return -1, text[1:]
	case len(text) > 0 && text[0] == '+':
		return 1, text[1:]
	}
	return 1, text
}

func cutDigits(text []byte) (digits, rest []byte) {
	count := 0
	for count < len(text) && isDigit(text[count]) {
		count++
	}
	return text[:count], text[count:]
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func (n *Number) digitCount() int { return len(n.head) + len(n.tail) }

// digit returns the value of the i-th digit, which is 0 beyond the last.
func (n *Number) digit(i int) byte {
	switch {
	case i < len(n.head):
		return n.head[i] - '0'
	case i < n.digitCount():
		return n.tail[i-len(n.head)] - '0'
	}
	return 0
}

// Compare returns -1, 0 or 1 as n is below, at or above other.
func (n Number) Compare(other Number) int {
	if n.sign != other.sign {
		return cmp.Compare(n.sign, other.sign)
	}
	order := cmp.Compare(n.magnitude, other.magnitude)
	for i := 0; order == 0 && i < max(n.digitCount(), other.digitCount()); i++ {
		order = cmp.Compare(n.digit(i), other.digit(i))
	}
	return n.sign * order
}

// Whole returns the number without its fraction, or the nearest that 64 bits hold.
func (n Number) Whole() int64 {
	var whole int64
	for i := 0; int64(i) < n.magnitude; i++ {
		digit := int64(n.digit(i))
		if whole > (math.MaxInt64-digit)/10 {
			whole = math.MaxInt64
			break
		}
		whole = whole*10 + digit
	}
	return int64(n.sign) * whole
}
