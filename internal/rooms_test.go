package internal

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// flow lists the rooms in the order of the data. A room may import those on earlier lines,
// and none of the others on its own line.
var flow = [][]string{
	{"internal/nostall", "samples", "codec"},
	{"internal/textfmt", "internal/locale"},
	{"internal/prose"},
	{"internal/privilege"},
	{"capture", "internal/files"},
	{"reassembly", "internal/remote", "internal/timefmt", "internal/names"},
	{"internal/bounded", "internal/payload"},
	{"internal/record"},
	{"internal/protocol"},
	{"internal/pipeline", "internal/redact"},
	{"internal/filter"},
	{"internal/model"},
	{"internal/insight"},
	{"internal/history"},
	{"internal/present"},
	{"tui", "internal/run"},
	{"cmd"},
	{"internal/testkit"},
}

// roomOf returns the room that a package's folder lies in, and its line in flow.
func roomOf(folder string) (room string, line int) {
	for line, rooms := range flow {
		for _, room := range rooms {
			if folder == room || strings.HasPrefix(folder, room+"/") {
				return room, line
			}
		}
	}
	return "", -1
}

// eachSource visits the files that are built into the program, each with its folder.
func eachSource(t *testing.T, visit func(path, folder string, file *ast.File)) {
	err := filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err == nil {
			path = strings.TrimPrefix(filepath.ToSlash(path), "../")
			visit(path, filepath.ToSlash(filepath.Dir(path)), file)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestImportsFollowTheFlow(t *testing.T) {
	eachSource(t, func(path, folder string, file *ast.File) {
		room, line := roomOf(folder)
		if room == "" {
			t.Errorf("%s lies in no room", path)
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			drawsScreen := strings.Contains(imported, "charmbracelet/bubble") || strings.Contains(imported, "charmbracelet/lipgloss")
			if drawsScreen && room != "tui" && room != "internal/testkit" {
				t.Errorf("%s imports %s, which is for tui alone", path, imported)
			}
			imported, isOurs := strings.CutPrefix(imported, "rmqsniff/")
			otherRoom, otherLine := roomOf(imported)
			if isOurs && otherRoom != room && otherLine >= line {
				t.Errorf("%s imports %s, against the flow", path, imported)
			}
			if isOurs && otherRoom == "internal/protocol" && slices.Contains(readsOnlyFacts, room) && folder != listsCodes {
				t.Errorf("%s imports %s, and must not know one protocol from another", path, imported)
			}
		}
	})
}

var readsOnlyFacts = []string{"internal/model", "internal/insight", "internal/present", "tui"}

// listsCodes prints each protocol's table of codes, and so has to know them.
const listsCodes = "internal/present/listing"

// remotingNames returns what package codec exports that belongs to Remoting alone: its codes and its frame.
func remotingNames(t *testing.T) []string {
	names := []string{"Command", "LookupOp", "Content", "Layout"}
	file, err := parser.ParseFile(token.NewFileSet(), "../codec/codes.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	ast.Inspect(file, func(node ast.Node) bool {
		if spec, ok := node.(*ast.ValueSpec); ok {
			names = append(names, spec.Names[0].Name)
		}
		return true
	})
	return names
}

func TestOnlyProtocolsKnowCodes(t *testing.T) {
	forbidden := remotingNames(t)
	eachSource(t, func(path, folder string, file *ast.File) {
		room, _ := roomOf(folder)
		readsRecords := slices.Contains(readsOnlyFacts, room) || room == "internal/pipeline" || room == "internal/history"
		if !readsRecords || folder == listsCodes {
			return
		}
		ast.Inspect(file, func(node ast.Node) bool {
			selector, ok := node.(*ast.SelectorExpr)
			if !ok {
				return true
			}
			if from, ok := selector.X.(*ast.Ident); ok && from.Name == "codec" && slices.Contains(forbidden, selector.Sel.Name) {
				t.Errorf("%s uses codec.%s; ask the record for a fact", path, selector.Sel.Name)
			}
			return true
		})
	})
}
