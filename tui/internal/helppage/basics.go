package helppage

import (
	"strings"

	"github.com/charmbracelet/bubbles/key"

	"rmqsniff/internal/prose"
)

//prose:verbatim the user types it
const searchExample = `order-1042   "no route"`

// entry is a line of the page that is not made from one key's binding.
func entry(subject string, meaning prose.Format) key.Binding {
	return key.NewBinding(key.WithKeys(subject), key.WithHelp(subject, meaning.String()))
}

// basics are the ten things that matter most. They fit on the smallest screen, with the first filter examples.
func basics() []key.Binding {
	return []key.Binding{
		entry("5", "Findings: what is wrong, and what to do about it"),
		entry("6", "Cluster: groups, topics, brokers and clients, with lag"),
		entry("7", "Audit: which promises hold, where messages are, what changed"),
		entry("/", "filter every view, as in the examples below"),
		entry("enter", "go into the row; esc or q goes back"),
		entry("e  }", "jump to the next error, or to the next peak of the timeline"),
		entry("r", "begin a range of time; r again narrows every view to it"),
		entry("t", "the story of the row's message, from send to commit"),
		entry("F  L", "follow the row's connection, or draw it as a ladder"),
		entry("w", "save the view: packets, a table as CSV, or the report"),
	}
}

func filterExamples() []key.Binding {
	return []key.Binding{
		entry("send && latency > 100ms", "slow sends; join tests with && || !"),
		entry("topic == orders", "also != < > contains matches; tab completes"),
		entry(searchExample, "text anywhere: keys, ids, remarks, bodies"),
		entry("status == error", "or warning, empty, ok"),
		entry("unanswered", "requests that got no response"),
		entry("310   10,310   send", "codes, names or families, with their responses"),
		entry("ip == 10.20.0.0/16", "either end; also port, client, server"),
		entry("time >= 03:12:05", "in the zone that is shown"),
		entry("property.TAGS == paid", "also header.NAME and message.keys"),
	}
}

func signs() []key.Binding {
	return []key.Binding{
		entry("↑ ↓ ·", "a send, a delivery, and any other request"),
		entry("✗", "an error, or no response"),
		entry("!", "a warning, a slow request, or damage to the capture"),
		entry(strings.TrimSpace(prose.Sprintf("held %s", "")), "a long poll, which waits on purpose; dim if nothing came"),
		entry("#3fa2", "marks a route: routes with other marks differ"),
		entry("◆ ▲", "on the timeline: a finding, and the selected row"),
		entry(prose.Sprintf("mouse"), "the wheel scrolls; a click selects; shift selects text"),
	}
}
