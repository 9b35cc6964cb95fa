package outline

import (
	"rmqsniff/codec"
	"rmqsniff/internal/history/query"
	"rmqsniff/internal/present/describe"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record/words"
	"rmqsniff/internal/textfmt"
	"rmqsniff/tui/internal/text"
)

// Maker makes outlines. It keeps the nodes of the latest source, so that a fold costs
// no decoding. It is for one goroutine at a time.
type Maker struct {
	session *query.Session
	source  Source
	raw     []byte
	summary string
	roots   []*Node
}

// NewMaker returns a Maker for the records of a session.
func NewMaker(session *query.Session) *Maker { return &Maker{session: session} }

// Make lays out a source.
func (m *Maker) Make(request Request) *Outline {
	if request.Source != m.source {
		m.load(request.Source)
	}
	o := &Outline{Request: request, Raw: m.raw, Summary: m.summary, limit: maxLines}
	o.add(m.roots, 0)
	if len(o.Lines) >= maxLines {
		o.put(&Node{}, Omission, 0, text.NewPiece(tooLong.String()))
	}
	return o
}

func (m *Maker) load(source Source) {
	*m = Maker{session: m.session, source: source}
	// Each record gets a Recaller of its own, because outlines go on using its bytes.
	r, err := m.session.Whole().Record(source.Number)
	switch {
	case err == nil && source.Message == WholeRecord:
		m.raw = r.Raw()
		m.summary = r.Summary()
		m.roots = adopt(nil, describe.Tree(r, source.Slow))
		if r.IsRequest() && len(r.Messages()) > 0 {
			m.roots = withHeaderFirst(m.roots)
		}
	case err == nil && source.Message < len(r.Messages()):
		m.raw = r.Raw()
		m.roots = adopt(nil, describe.MessageTree(r, &r.Messages()[source.Message]))
	default:
		gone := words.Node{Label: prose.Sprintf("{#record}gone"), Value: prose.Sprintf("its packets are no longer held"), Tone: textfmt.Dim}
		m.roots = adopt(nil, []words.Node{gone})
	}
}

// adopt gives nodes their places under a parent, which is nil for the roots.
func adopt(parent *Node, nodes []words.Node) []*Node {
	adopted := make([]*Node, len(nodes))
	for i, n := range nodes {
		child := &Node{Node: n, Path: n.Label, Parent: parent}
		if parent != nil {
			child.Path = parent.Path + "/" + n.Label
		}
		if parent != nil && n.Span == (codec.Span{}) {
			child.Span = parent.Span
		}
		adopted[i] = child
	}
	return adopted
}

func (n *Node) loadChildren() []*Node {
	if n.children == nil {
		n.children = adopt(n, n.Children())
	}
	return n.children
}
