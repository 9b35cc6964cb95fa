//prose:verbatim only developers run it
package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// current is the last_release of what is still there.
const current = "current"

// renewal holds the tables against the classes of one release.
type renewal struct {
	tables
	classes     map[string]*class
	release     string
	out         io.Writer
	added, left int
}

func (r *renewal) renew() error {
	for _, name := range []string{"RequestCode", "ResponseCode", "LanguageCode", "MQVersion"} {
		c := r.classes[name]
		if c == nil || len(c.constants)+len(c.enum) == 0 {
			return fmt.Errorf("the jars of %s have no %s that can be read", r.release, name)
		}
	}
	r.renewRequests()
	r.renewResponses()
	r.renewLanguages()
	r.renewVersions()
	r.renewHeaders()
	return nil
}

func (r *renewal) add(t *table, added row) {
	t.insert(added)
	r.added++
	fmt.Fprintf(r.out, "added to %s: %s\n", filepath.Base(t.path), strings.Join(t.cells(added), " "))
}

// leave names a row that a person must finish or look at.
func (r *renewal) leave(t *table, about row, format string, args ...any) {
	r.left++
	name := strings.Join(t.cells(about)[:2], " ")
	fmt.Fprintf(r.out, "TO DO in %s: %s: %s\n", filepath.Base(t.path), name, fmt.Sprintf(format, args...))
}

// constantsOf includes those that a class inherits.
func (r *renewal) constantsOf(name string) []constant {
	var constants []constant
	for _, c := range lineage(name, r.classes) {
		constants = append(constants, c.constants...)
	}
	return constants
}

// names reports whether a row of codes is that of a constant.
func (r row) names(c constant) bool {
	return r.number("code") == c.number && (r["name"] == c.name || r["other_name"] == c.name)
}

func (r *renewal) newCode(c constant) row {
	return row{"code": strconv.Itoa(c.number), "name": c.name, "first_release": r.release, "last_release": current}
}

func (r *renewal) renewRequests() {
	constants := r.constantsOf("RequestCode")
	for _, c := range constants {
		known := r.requests.where("code", strconv.Itoa(c.number))
		switch {
		case len(known) == 0:
			r.addRequest(c)
		case !known[0].names(c):
			r.leave(r.requests, known[0], "%s calls it %s; one of the two is its other_name, unless the code has a new meaning", r.release, c.name)
		}
	}
	r.leaveDropped(r.requests, constants)
}

func (r *renewal) addRequest(c constant) {
	added := r.newCode(c)
	added["direction"] = "unverified"
	for _, name := range slices.Sorted(maps.Keys(r.classes)) {
		if r.classes[name].requestCode != c.name {
			continue
		}
		added["request_header"] = name
		response := strings.Replace(name, "RequestHeader", "ResponseHeader", 1)
		if response != name && r.classes[response] != nil {
			added["response_header"] = response
		}
		break
	}
	r.add(r.requests, added)
	r.leave(r.requests, added, "give its family, direction and bodies, and check its headers and its first release")
}

func (r *renewal) renewResponses() {
	constants := r.constantsOf("ResponseCode")
	for _, c := range constants {
		known := r.responses.where("code", strconv.Itoa(c.number))
		if slices.ContainsFunc(known, func(k row) bool { return k.names(c) }) {
			continue
		}
		added := r.newCode(c)
		r.add(r.responses, added)
		if len(known) > 0 {
			r.leave(r.responses, added, "the code is also %s; tell them apart by only_for_request or below_version", known[0]["name"])
		} else {
			r.leave(r.responses, added, "check its first release")
		}
	}
	r.leaveDropped(r.responses, constants)
}

// leaveDropped names the codes that the table expects in the release, and that its source lacks.
func (r *renewal) leaveDropped(t *table, constants []constant) {
	for _, known := range t.where("last_release", current) {
		isExpected := compareReleases(known["first_release"], r.release) <= 0
		isThere := slices.ContainsFunc(constants, func(c constant) bool { return c.number == known.number("code") })
		if isExpected && !isThere {
			r.leave(t, known, "%s does not have it; give its last release", r.release)
		}
	}
}

// compareReleases goes by their numbers, and not by an ending such as -PREVIEW.
func compareReleases(a, b string) int {
	numbers := func(release string) []int {
		var parts [3]int
		_, _ = fmt.Sscanf(release, "%d.%d.%d", &parts[0], &parts[1], &parts[2]) // what is missing is 0
		return parts[:]
	}
	return slices.Compare(numbers(a), numbers(b))
}

func (r *renewal) renewLanguages() {
	for _, language := range r.classes["LanguageCode"].enum {
		r.renewNumbered(r.languages, language.number, language.name)
	}
}

// highestVersion ends the enum of versions, and so moves when that grows.
const highestVersion = "HIGHER_VERSION"

func (r *renewal) renewVersions() {
	versions := r.classes["MQVersion"].enum
	if len(versions) > len(r.versions.rows) {
		r.versions.rows = slices.DeleteFunc(r.versions.rows, func(known row) bool { return known["release"] == highestVersion })
	}
	for _, version := range versions {
		isEndOfOlderEnum := version.name == highestVersion && version.number < len(r.versions.rows)
		if !isEndOfOlderEnum {
			r.renewNumbered(r.versions, version.number, releaseName(version.name))
		}
	}
}

// releaseName turns V3_0_0_BETA6_SNAPSHOT into 3.0.0-BETA6-SNAPSHOT.
func releaseName(constant string) string {
	numbered, isRelease := strings.CutPrefix(constant, "V")
	if !isRelease {
		return constant
	}
	return strings.ReplaceAll(strings.Replace(numbered, "_", ".", 2), "_", "-")
}

// renewNumbered is for a table of a number and a name, whose rows codec counts from 0.
func (r *renewal) renewNumbered(t *table, number int, name string) {
	numberColumn, nameColumn := t.columns[0], t.columns[1]
	found := row{numberColumn: strconv.Itoa(number), nameColumn: name}
	switch {
	case number == len(t.rows):
		r.add(t, found)
	case number > len(t.rows):
		r.leave(t, found, "it is not added, as the rows before it are missing")
	case t.rows[number][nameColumn] != name:
		r.leave(t, t.rows[number], "%s calls it %s", r.release, name)
	}
}

// fieldTypes gives the tables' word for a type of Java. Any other is a string.
var fieldTypes = map[string]string{
	"int": "int32", "Integer": "int32",
	"long": "int64", "Long": "int64",
	"boolean": "bool", "Boolean": "bool",
}

func (r *renewal) renewHeaders() {
	for _, name := range slices.Sorted(maps.Keys(r.classes)) {
		line := lineage(name, r.classes)
		isHeader := slices.ContainsFunc(line, func(c *class) bool { return c.isHeader })
		if !isHeader || r.classes[name].isAbstract {
			continue
		}
		seen := map[string]bool{} // a class may declare a field of its parent again
		for _, c := range line {
			for _, f := range c.fields {
				if !seen[f.name] {
					seen[f.name] = true
					r.renewField(name, f)
				}
			}
		}
	}
}

func (r *renewal) renewField(className string, f field) {
	added := row{"class": className, "wire_name": f.name, "long_name": f.name, "type": cmp.Or(fieldTypes[f.javaType], "string")}
	isAbbreviated := len(f.name) == 1 // what a letter stands for depends on the class
	for _, known := range r.headers.where("wire_name", f.name) {
		if known["class"] == className {
			if known["type"] != added["type"] {
				r.leave(r.headers, known, "its type in %s is %s", r.release, f.javaType)
			}
			return
		}
		if !isAbbreviated {
			added["long_name"] = known["long_name"]
		}
	}
	r.add(r.headers, added)
	if isAbbreviated {
		r.leave(r.headers, added, "give its long name")
	}
}
