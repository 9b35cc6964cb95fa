package diagnosis

import (
	"fmt"
	"slices"
	"strings"

	"rmqsniff/internal/textfmt"
)

// shownNames is how many names a list in the report spells out.
const shownNames = 5

// list writes such as "a, b and c", and only counts what comes after the first few.
func list(items []string) string {
	last := len(items) - 1
	switch {
	case last < 1:
		return strings.Join(items, "")
	case last > shownNames:
		return fmt.Sprintf("%s and %s more", strings.Join(items[:shownNames], ", "), textfmt.Commas(len(items)-shownNames))
	default:
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
}

// listAfter writes a list after some words, or nothing if it is empty.
func listAfter(words string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return words + list(items)
}

// joinGiven joins the parts that are not empty.
func joinGiven(separator string, parts ...string) string {
	given := slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return strings.Join(given, separator)
}

func frameList(frames []int64) string {
	numbers := strings.Trim(fmt.Sprint(frames), "[]")
	if len(frames) == 1 {
		return "frame " + numbers
	}
	return "frames " + numbers
}

// showOption writes the option that applies a display filter, quoted for the shell.
func showOption(filter string) string {
	return "-Y '" + strings.ReplaceAll(textfmt.Escape(filter), "'", `'\''`) + "'"
}
