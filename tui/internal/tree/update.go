package tree

import (
	"cmp"
	"encoding/hex"
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/codec"
	"rmqsniff/internal/filter"
	"rmqsniff/internal/record/words"
	"rmqsniff/internal/textfmt"
	"rmqsniff/tui/internal/keys"
	"rmqsniff/tui/internal/outline"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

// KeyMap is the keys of a tree.
type KeyMap struct {
	Unfold, Fold key.Binding
	Climb        key.Binding
	// ShowAll is for the owner to act on, by zooming.
	ShowAll          key.Binding
	Include, Exclude key.Binding
	Original         key.Binding
	// Column is for the owner of the list to act on.
	Column key.Binding
}

// Keys returns the tree's keys.
func (m *Model) Keys() KeyMap {
	line := m.Selected()
	focused := m.placement.Focused
	inCutBody := (line.Part == outline.Body || line.Part == outline.Omission) && !m.shown.WholeBodies
	onField := focused && line.Field != ""
	return KeyMap{
		Unfold:   keys.When(focused && line.IsShut(), keys.New("unfold", "enter", "right", "l")),
		Fold:     keys.When(focused && line.Part == outline.Open, keys.New("fold", "enter", "left", "h")),
		Climb:    keys.When(focused, keys.New("go to the line above that holds this one", "left", "h")),
		ShowAll:  keys.When(focused && inCutBody, keys.New("show the whole body", "enter")),
		Original: keys.When(focused && line.BodyAbove() != nil, keys.New("show bodies as they were sent, or decoded", "o")),
		Include:  keys.When(onField, keys.New("add the selected field to the filter", "=")),
		Column:   keys.When(onField, keys.New("make the selected field a column, or take it away", "C")),
		Exclude:  keys.When(onField, keys.New("hide the rows with this value", "!")),
	}
}

// Hints lists the keys for the footer.
func (k KeyMap) Hints() []key.Binding {
	return []key.Binding{
		keys.Hint(k.Unfold, "unfold"),
		keys.Hint(k.Fold, "fold"),
		keys.Hint(k.ShowAll, "show all"),
		keys.Hint(k.Include, "filter by"),
		keys.Hint(k.Column, "column"),
		keys.Hint(k.Original, "original"),
	}
}

// All lists the keys for the help page.
func (k KeyMap) All() []key.Binding {
	return []key.Binding{k.Unfold, k.Fold, k.Include, k.Exclude, k.Column, k.Original}
}

// Update takes keys, and the mouse within the pane.
func (m *Model) Update(msg tea.Msg) view.Action {
	inside := m.placement.Area.Inside()
	if inside.Clicked(msg) {
		m.click(msg.(tea.MouseMsg).Y - inside.Y)
		return nil
	}
	if m.cursor.Update(msg) {
		m.chosen = m.Selected().Path
		return nil
	}
	pressed, isKey := msg.(tea.KeyMsg)
	if !isKey {
		return nil
	}

	k := m.Keys()
	switch {
	case key.Matches(pressed, k.Unfold, k.Fold):
		m.toggle()
	case key.Matches(pressed, k.Climb):
		m.climb()
	case key.Matches(pressed, k.Original):
		m.chosen = m.Selected().BodyAbove().Path
		m.folds = m.folds.WithOriginal(!m.folds.ShowsOriginal())
	case key.Matches(pressed, k.Include):
		return view.Refine{Filter: expression(m.Selected().Node)}
	case key.Matches(pressed, k.Exclude):
		return view.Refine{Filter: "!(" + expression(m.Selected().Node) + ")"}
	}
	return nil
}

func (m *Model) click(line int) {
	hit, _ := m.cursor.Click(line)
	if hit {
		m.toggle()
	}
}

// toggle opens or shuts the selected node, if it has anything under it.
func (m *Model) toggle() {
	line := m.Selected()
	m.chosen = line.Path
	if line.Part == outline.Open || line.IsShut() {
		m.folds = m.folds.With(line.Path, line.IsShut())
	}
}

// climb goes to the line that the selected one lies under.
func (m *Model) climb() {
	line := m.Selected()
	above := line.Node
	headsInnerNode := line.Part.IsFirst() && line.Parent != nil
	if headsInnerNode || line.Part == outline.Digest {
		above = line.Parent
	}
	m.cursor.MoveTo(slices.IndexFunc(m.shown.Lines, func(l outline.Line) bool { return l.Node == above }))
	m.chosen = above.Path
}

// expression returns a filter for the records that have a node's value.
func expression(n *outline.Node) string {
	isTime := n.Field == "latency" || n.Field == "held"
	if isTime { // no other record takes exactly as long
		return n.Field + " >= " + n.Literal
	}
	if n.Data != nil {
		return filter.Equal(n.Field, plainText(n.Data))
	}
	return filter.Equal(n.Field, cmp.Or(n.Literal, n.Value))
}

// plainText returns the content of a string, and any other part of a body as JSON.
func plainText(v *codec.Value) string {
	if v.Kind == codec.String {
		return v.Text
	}
	return string(textfmt.AppendValue(nil, v))
}

// Body returns the body that the cursor is in, or nil.
func (m *Model) Body() *words.Original {
	body := m.Selected().BodyAbove()
	if body == nil {
		return nil
	}
	return body.Original
}

// Message returns the place in its record of the message that the cursor is in, or 0.
func (m *Model) Message() int {
	root := m.Selected().Node
	for root.Parent != nil {
		root = root.Parent
	}
	return max(0, root.Message-1)
}

// Copy returns the action that copies the selected value or body.
func (m *Model) Copy() view.Action {
	const enough = 1 << 17 // more than a clipboard takes
	line := m.Selected()
	switch {
	case line.Data != nil:
		return view.Copy{Text: textfmt.Head(plainText(line.Data), enough)}
	case line.Block == nil:
		return view.Copy{Text: cmp.Or(line.Node.Value, line.Label)}
	case line.Part == outline.Shut:
		return view.Say(text.Plain, "open it to copy it")
	}
	body := line.Node.Body
	if body == nil { // it is shown as a tree
		body = line.Block()
	}
	binary := body.Binary[:min(len(body.Binary), enough)]
	return view.Copy{Text: string(textfmt.Head(body.Text, enough)) + hex.EncodeToString(binary)}
}
