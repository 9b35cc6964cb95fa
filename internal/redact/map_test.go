package redact

import (
	"fmt"
	"strings"
	"testing"

	"rmqsniff/internal/testkit/clitest"
)

func TestAMapBeyondItsMemoryIsStillSortedAndHasEachLineOnce(t *testing.T) {
	const count = 1000
	m, err := NewMap()
	clitest.Check(t, err)
	defer m.Close()
	m.limit = 4 << 10
	for n := range 3 * count {
		m.add(fmt.Sprintf("key%04d", n*7%count), fmt.Sprint("p", n*7%count))
		if m.size >= m.limit {
			t.Fatalf("it holds %d bytes", m.size)
		}
	}
	var want, got strings.Builder
	want.WriteString("pseudonym\toriginal\n")
	for n := range count {
		fmt.Fprintf(&want, "p%d\tkey%04d\n", n, n)
	}
	clitest.Check(t, m.Write(&got))
	if got.String() != want.String() {
		t.Errorf("the map is %.200q", got.String())
	}
}

func TestNoCellOfAMapIsAFormula(t *testing.T) {
	m, err := NewMap()
	clitest.Check(t, err)
	defer m.Close()
	m.add("=cmd;+1,@a\t=b", "=abc;+2,@c\t=d")
	var got strings.Builder
	clitest.Check(t, m.Write(&got))
	want := "pseudonym\toriginal\n" + `'=abc;'+2,'@c\t=d` + "\t" + `'=cmd;'+1,'@a\t=b` + "\n"
	if got.String() != want {
		t.Errorf("got %q, want %q", got.String(), want)
	}
}
