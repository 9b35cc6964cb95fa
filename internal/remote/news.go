package remote

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// marker begins what the script itself says.
	marker = "rmqsniff-remote: "
	// These bound what is kept of a host's standard error.
	maxLine       = 1000
	maxComplaints = 4
)

// news is what a host has said on standard error.
type news struct {
	clockLead time.Duration
	sshPort   int
	isNode    bool

	// program is the one that was tried last.
	program string
	dropped int64
	// hasEnded is set once a program that had begun to capture has ended, with status.
	hasEnded bool
	status   int
	// hasFailed is set if that was before anybody asked it to.
	hasFailed bool

	lacksPrograms, wasDenied, triedSudo, hasRoot bool
	// complaints are the latest lines that are neither the script's nor routine.
	complaints []string
}

// These are the words of rmqsniff, tcpdump, ssh and kubectl.
var (
	beginning = regexp.MustCompile(`^rmqsniff: capturing on |listening on `)
	drops     = regexp.MustCompile(`(\d+) packets? dropped by kernel`)
	denial    = regexp.MustCompile(`(?i)permission|not permitted`)
	routine   = regexp.MustCompile(`packets? (captured|received by|dropped by)|^rmqsniff: saved |data link type|^dropped privs|^Warning: Permanently added|^Defaulted container`)
)

func (h *host) heard() news {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.news
}

// hear takes the next bytes of standard error.
func (h *host) hear(text []byte) (int, error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for piece := range bytes.Lines(text) {
		room := maxLine - len(h.partialLine)
		h.partialLine = append(h.partialLine, piece[:min(len(piece), room)]...)
		if bytes.HasSuffix(piece, []byte("\n")) {
			h.hearLine(strings.TrimSpace(string(h.partialLine)))
			h.partialLine = h.partialLine[:0]
		}
	}
	return len(text), nil
}

func (h *host) hearLine(line string) {
	n := &h.news
	_, told, isScript := strings.Cut(line, marker)
	dropped := drops.FindStringSubmatch(line)
	switch {
	case isScript:
		word, value, _ := strings.Cut(told, " ")
		h.hearScript(word, value)
	case dropped != nil:
		n.dropped, _ = strconv.ParseInt(dropped[1], 10, 64) // they are digits
	case n.program != "" && beginning.MatchString(line):
		n.complaints = nil
		h.capturing.happen()
	case line != "" && !routine.MatchString(line):
		kept := n.complaints[max(0, len(n.complaints)-maxComplaints+1):]
		n.complaints = slices.Concat(kept, []string{line})
	}
}

func (h *host) hearScript(word, value string) {
	n := &h.news
	number, _ := strconv.ParseInt(value, 10, 64) // 0 stands for one that is not known
	switch word {
	case "port":
		n.sshPort = int(uint16(number))
	case "node":
		n.isNode = true
	case "hello":
		h.hearHello(number)
	case "trying":
		n.program = value
		n.complaints = nil
	case "ended":
		h.hearEnd(int(number))
	case "lacking":
		n.lacksPrograms = true
	case "sudo":
		n.triedSudo = true
		n.complaints = nil
	}
}

func (h *host) hearHello(nanoseconds int64) {
	n := &h.news
	n.complaints = nil // they were a banner
	settings := h.settings.Load()
	if settings != nil { // sudo has started the script again
		n.hasRoot = true
		n.wasDenied = false
		h.send(*settings)
		return
	}
	if nanoseconds > 0 {
		n.clockLead = time.Until(time.Unix(0, nanoseconds))
	}
	h.greeted.happen()
}

// hearEnd tells the script whether to try the next program. After a capture that had begun, it must not.
func (h *host) hearEnd(status int) {
	n := &h.news
	switch {
	case status == 0 || h.capturing.hasHappened():
		n.hasEnded = true
		n.status = status
		n.hasFailed = !h.stopped.hasHappened()
		h.input.Close()
	case slices.ContainsFunc(n.complaints, denial.MatchString):
		n.wasDenied = true
		h.send("denied\n")
	default:
		h.send("failed\n")
	}
}
