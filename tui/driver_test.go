package tui

import (
	"bytes"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"rmqsniff/capture"
	"rmqsniff/internal/history/query"
	"rmqsniff/internal/testkit/wiretest"
	"rmqsniff/internal/textfmt"
	"rmqsniff/internal/timefmt"
	"rmqsniff/tui/internal/start"
	"rmqsniff/tui/internal/terminal"
)

func init() {
	time.Local = time.UTC
	debug.SetGCPercent(800) // the heap is small, and collecting it would take a third of the tests' time
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it draws many screens")
	}
}

// driver plays the user and the terminal.
type driver struct {
	*model
	t      testing.TB
	output bytes.Buffer
}

func newDriver(t testing.TB, session *query.Session, width, height int) *driver {
	d := &driver{t: t}
	d.model = newModel(Config{Session: session, Time: timefmt.UTC}, terminal.Terminal{Out: &d.output}, start.Offers)
	t.Cleanup(d.closeBrowser)
	d.Update(tea.WindowSizeMsg{Width: width, Height: height})
	return d
}

func startSession(t testing.TB, name string, input capture.Input) *query.Session {
	return query.Start(wiretest.Open(t, input), query.Config{Name: name, SpoolSize: 4 << 30})
}

// open returns a driver that has read all of the input.
func open(t testing.TB, input capture.Input, width, height int) *driver {
	session := startSession(t, "test.pcap", input)
	idle(session)
	return newDriver(t, session, width, height).settle()
}

func openSample(t testing.TB, name string, width, height int) *driver {
	session := startSession(t, name, capture.Input{Name: wiretest.Sample(name)})
	idle(session)
	return newDriver(t, session, width, height).settle()
}

func openBuilt(t testing.TB, c *wiretest.Capture, width, height int) *driver {
	return open(t, c.Input(), width, height)
}

func idle(session *query.Session) {
	for session.Busy() {
		time.Sleep(50 * time.Microsecond)
	}
}

var namedKeys = func() map[string]tea.KeyType {
	named := map[string]tea.KeyType{"space": tea.KeySpace}
	for k := tea.KeyF20; k <= tea.KeyBackspace; k++ {
		named[k.String()] = k
	}
	return named
}()

func keyMsg(key string) tea.KeyMsg {
	if k, named := namedKeys[key]; named {
		return tea.KeyMsg{Type: k, Runes: []rune{' '}[:len(key)/len("space")]}
	}
	return tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(key)}
}

// press takes the names of keys, and anything else as text to type.
func (d *driver) press(keys ...string) *driver {
	d.t.Helper()
	for _, key := range keys {
		d.Update(keyMsg(key))
		d.settle()
	}
	return d
}

func (d *driver) filter(expression string) *driver {
	return d.press("/", "ctrl+u", expression, "enter")
}

func (d *driver) mouse(button tea.MouseButton, x, y int) *driver {
	d.Update(tea.MouseMsg{X: x, Y: y, Button: button, Action: tea.MouseActionPress})
	return d.settle()
}

// clickOn clicks the first place where the screen has that text.
func (d *driver) clickOn(words string) *driver {
	d.t.Helper()
	d.shows(words)
	before, _, _ := strings.Cut(d.text(), words)
	return d.mouse(tea.MouseButtonLeft, textfmt.Width(before[strings.LastIndexByte(before, '\n')+1:]), strings.Count(before, "\n"))
}

func (d *driver) text() string {
	lines := strings.Split(ansi.Strip(d.View()), "\n")
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	return strings.Join(lines, "\n") + "\n"
}

func (d *driver) shows(wanted ...string) *driver {
	d.t.Helper()
	for _, words := range wanted {
		if !strings.Contains(d.text(), words) {
			d.t.Fatalf("the screen lacks %q:\n%s", words, d.text())
		}
	}
	return d
}

func (d *driver) lacks(unwanted string) *driver {
	d.t.Helper()
	if strings.Contains(d.text(), unwanted) {
		d.t.Fatalf("the screen has %q:\n%s", unwanted, d.text())
	}
	return d
}

// selects checks the row under a table's cursor.
func (d *driver) selects(wanted ...string) *driver {
	d.t.Helper()
	_, row, _ := strings.Cut(d.text(), "\n▸")
	row, _, _ = strings.Cut(row, "\n")
	for _, words := range wanted {
		if !strings.Contains(row, words) {
			d.t.Fatalf("the selected row lacks %q:\n%s", words, d.text())
		}
	}
	return d
}

// eventually waits for a live source to bring that text.
func (d *driver) eventually(words string) *driver {
	d.t.Helper()
	deadline := time.Now().Add(20 * time.Second)
	for !strings.Contains(d.text(), words) && time.Now().Before(deadline) {
		time.Sleep(5 * time.Millisecond)
		d.Update(changedMsg{session: d.session})
	}
	return d.shows(words)
}

// settle lets the work in the background finish, and the screen take it in.
// With a live source, whose work never ends, it waits only for what the keys have asked for.
func (d *driver) settle() *driver {
	d.t.Helper()
	for d.session != nil {
		live := d.session.Source.Streaming() && !d.session.Status().Ended
		wasIdle := !d.session.Busy()
		select {
		case err := <-d.session.Failed:
			d.t.Fatal(err)
		case <-d.session.Changed:
			wasIdle = false
		default:
		}
		d.Update(changedMsg{session: d.session})
		if d.session == nil { // a key that had waited has left the browser
			break
		}
		isLoading := len(d.typed.waiting) > 0 || d.browser.Awaits(keyMsg("enter"))
		if live && isLoading {
			time.Sleep(time.Millisecond)
			continue
		}
		if live || wasIdle && !d.session.Busy() && len(d.session.Changed) == 0 {
			break
		}
		idle(d.session)
	}
	return d
}

// line returns a line of the screen, counted from 0.
func (d *driver) line(row int) string { return strings.Split(d.text(), "\n")[row] }

// marked returns the text below the tabs that is drawn in a look.
func (d *driver) marked(wanted look) string {
	var found strings.Builder
	for _, row := range parseScreen(d.View())[1:] {
		for _, part := range row {
			if part.look == wanted {
				found.WriteString(part.text)
			}
		}
	}
	return found.String()
}
