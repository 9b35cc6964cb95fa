package locale

import "cmp"

var plainSigns = map[rune]rune{
	'─': '-', '━': '=', '┄': '.', '│': '|', '┬': '+', '├': '+', '┤': '+', '▸': '>',
	'▾': 'v', '▴': '^', '▲': '^', '◆': '#', '●': '*', '✗': 'x', '·': '.', '…': '~',
	'↑': '^', '↓': 'v', '←': '<', '→': '>', '▁': '_', '▂': '.', '▃': ':', '▄': '-',
	'▅': '=', '▆': '+', '▇': '*', '█': '#', '▒': '+', '░': '.', '▏': '|', '▎': '|',
	'▍': '|', '▌': '|', '▋': '#', '▊': '#', '▉': '#',
}

// PlainSign returns ASCII for one of the signs that we draw with, and any other character as it is.
// GBK has some of those signs, but two cells wide, which would break every line.
func PlainSign(r rune) rune { return cmp.Or(plainSigns[r], r) }

// plainBar is PlainSign for lines and bars alone. An arrow or an ellipsis may be part of a message.
func plainBar(r rune) rune {
	const firstLine, lastBlock = '\u2500', '\u259f'
	if r >= firstLine && r <= lastBlock {
		return PlainSign(r)
	}
	return r
}
