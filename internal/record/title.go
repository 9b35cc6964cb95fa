package record

import (
	"strconv"
)

// Name returns the name of a frame's own code, or "" if it is unknown.
func (r *Facts) Name() string {
	if r.Type == Response {
		return r.Op.Protocol.ResultName(r)
	}
	return r.Op.Name
}

// Release names the release of a frame's sender, or returns "".
func (r *Facts) Release() string {
	if !r.IsFrame() {
		return ""
	}
	return r.Op.Protocol.Release(r)
}

// Title names a frame's own code, by its number if it is unknown, or the type of an event.
func (r *Facts) Title() string {
	if !r.IsFrame() {
		return r.Type.String()
	}
	return nameOrCode(r.Name(), r.Code)
}

// RequestTitle is Title for the request of r's exchange, or "?" if that was missed.
func (r *Record) RequestTitle() string {
	switch {
	case !r.IsFrame():
		return r.Type.String()
	case !r.HasRequest():
		return "?"
	}
	return nameOrCode(r.Op.Name, r.RequestCode)
}

// UnnamedCode begins the title of a code that has no name. It is part of a field's value, and the same in every language.
const UnnamedCode = "code "

func nameOrCode(name string, code int32) string {
	switch {
	case name != "":
		return name
	case code == -1:
		return "?"
	}
	return UnnamedCode + strconv.Itoa(int(code))
}
