package tui

import (
	"flag"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"testing"

	"github.com/rivo/uniseg"

	"rmqsniff/internal/testkit/clitest"
)

var pictures = flag.String("pictures", "", "write each scene to this folder, as SVG")

// palette is a terminal's theme.
type palette struct {
	background string
	inks       map[colour]string
}

// palettes are as common terminals have them.
var palettes = map[string]palette{
	"dark": {background: "#1e1e1e", inks: map[colour]string{
		normal: "#d4d4d4", red: "#f14c4c", green: "#23d18b", yellow: "#e5c510", magenta: "#d670d6", cyan: "#29b8db",
	}},
	"light": {background: "#ffffff", inks: map[colour]string{
		normal: "#222222", red: "#cc0000", green: "#4e9a06", yellow: "#a58600", magenta: "#75507b", cyan: "#06989a",
	}},
}

func TestPictures(t *testing.T) {
	if *pictures == "" {
		t.Skip("docs/pictures/make asks for these")
	}
	draw := func(t *testing.T, name string, d *driver) {
		for shade, theme := range palettes {
			path := filepath.Join(*pictures, name+"-"+shade+".svg")
			clitest.Check(t, os.WriteFile(path, svg(parseScreen(d.View()), d.area.Width, theme), 0o644))
		}
	}
	eachScene(t, 80, 24, draw)
	eachScene(t, 120, 30, draw)
}

// The sizes in a picture, in pixels.
const (
	cellWidth  = 9
	cellHeight = 18
	baseline   = 14
	margin     = 8
)

// svg puts each character in its cell, as a terminal does.
func svg(rows [][]part, width int, theme palette) []byte {
	picture := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="DejaVu Sans Mono, Noto Sans CJK SC, monospace" font-size="15">`,
		2*margin+width*cellWidth, 2*margin+len(rows)*cellHeight)
	picture = fmt.Appendf(picture, `<rect width="100%%" height="100%%" fill="%s"/>`, theme.background)
	for y, row := range rows {
		x := margin
		for _, p := range row {
			picture = appendPart(picture, p, x, margin+y*cellHeight, theme)
			x += uniseg.StringWidth(p.text) * cellWidth
		}
	}
	return append(picture, "</svg>"...)
}

func appendPart(picture []byte, p part, x, y int, theme palette) []byte {
	ink := theme.inks[p.colour]
	if p.reverse {
		picture = fmt.Appendf(picture, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/>`, x, y, uniseg.StringWidth(p.text)*cellWidth, cellHeight, ink)
		ink = theme.background
	}
	attributes := fmt.Sprintf(`fill="%s"`, ink)
	if p.bold {
		attributes += ` font-weight="bold"`
	}
	if p.dim {
		attributes += ` opacity="0.6"`
	}
	if p.underline {
		attributes += ` text-decoration="underline"`
	}
	for characters := uniseg.NewGraphemes(p.text); characters.Next(); {
		if characters.Str() != " " {
			picture = fmt.Appendf(picture, `<text x="%d" y="%d" %s>%s</text>`, x, y+baseline, attributes, html.EscapeString(characters.Str()))
		}
		x += characters.Width() * cellWidth
	}
	return picture
}
