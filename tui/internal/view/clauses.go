package view

import "rmqsniff/internal/prose"

// Clauses puts those that are not empty after each other. Each stands by itself.
func Clauses(clauses ...prose.Text) prose.Text {
	var joined prose.Text
	for _, clause := range clauses {
		switch {
		case joined.IsEmpty():
			joined = clause
		case !clause.IsEmpty():
			joined = prose.Textf("%s; %s", joined, clause)
		}
	}
	return joined
}
