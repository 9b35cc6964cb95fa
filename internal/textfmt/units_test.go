package textfmt

import (
	"testing"
	"time"
)

func TestFiguresAreWrittenForPeople(t *testing.T) {
	for _, c := range [][2]string{
		{Duration(0), "0.00 ms"}, {Duration(46949 * time.Microsecond), "46.9 ms"}, {Duration(9996 * time.Microsecond), "10.0 ms"},
		{Duration(999600 * time.Microsecond), "1.00 s"}, {Duration(-1500 * time.Millisecond), "-1.50 s"},
		{Duration(119 * time.Second), "119 s"}, {Duration(10 * time.Minute), "10.0 min"}, {Duration(50 * time.Hour), "50.0 h"},
		{string(AppendMillis(nil, 1567216400)), "1567.216"}, {string(AppendMillis(nil, 30*time.Microsecond)), "0.030"},
		{Size(999), "999 B"}, {Size(4096), "4.10 kB"}, {Size(999_500), "1.00 MB"}, {Size(int64(5e12)), "5000 GB"},
		{Commas(999), "999"}, {Commas(-123456), "-123,456"}, {Commas(1234567), "1,234,567"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
