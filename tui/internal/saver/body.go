package saver

import (
	"rmqsniff/internal/files"
	"rmqsniff/internal/prose"
	"rmqsniff/tui/internal/view"
)

// askForBody is Ask for the body under the cursor. Its bytes are saved whatever the name ends in.
func (m *Model) askForBody(request Request, name string) view.Ask {
	label := prose.Sprintf("Save this body to:")
	if !request.Body.IsWhole {
		label = prose.Sprintf("Save this cut or damaged body to:")
	}
	accept := func(typed string) (view.Action, error) {
		path, exists, err := m.check(typed)
		if err == nil && exists && files.HoldsCapture(path) {
			err = errHoldsCapture
		}
		if err != nil {
			return nil, err
		}
		save := func() view.Action {
			m.job = m.session.SaveBytes(path, request.Body.Bytes)
			m.path = path
			m.partial = false
			return nil
		}
		return confirmed(path, exists, save, func() view.Action { return m.askForBody(request, typed) }), nil
	}
	return view.Ask{Label: label, Value: name, Hint: "for the packets, press w in the list", Accept: accept}
}
