package table

import (
	"strconv"
	"time"

	cells "rmqsniff/internal/present/table"
)

// Number returns a cell for a number that names something, such as an offset, and so has no commas.
func Number(n int64) cells.Cell {
	digits := strconv.FormatInt(n, 10)
	return cells.Cell{Text: digits, Literal: digits}
}

// Later returns a cell for how long after something else a row came.
func Later(by time.Duration) cells.Cell {
	cell := cells.Millis(by)
	cell.Text = "+" + cell.Text
	return cell
}

// Latency returns a cell for a latency, which is empty for 0: then none was measured.
func Latency(d time.Duration) cells.Cell {
	if d == 0 {
		return cells.Cell{}
	}
	return cells.Millis(d)
}
