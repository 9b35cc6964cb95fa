package view

import (
	"fmt"
	"slices"
	"strings"

	"rmqsniff/internal/filter"
)

// OneOf returns a filter for the records in which a field has one of some numbers.
func OneOf(field string, numbers []int64) string {
	distinct := slices.Compact(slices.Sorted(slices.Values(numbers)))
	return field + " in {" + strings.Trim(fmt.Sprint(distinct), "[]") + "}"
}

// OfConnection returns a filter for the records of one connection.
func OfConnection(number int64) string { return fmt.Sprint("conn == ", number) }

// SendsOrOf returns a filter for all sends and for the records of one group.
func SendsOrOf(group string) string { return "(send || " + filter.Equal("group", group) + ")" }
