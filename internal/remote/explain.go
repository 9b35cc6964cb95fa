package remote

import (
	"errors"
	"os/exec"
	"strings"

	"rmqsniff/capture"
	"rmqsniff/internal/prose"
)

// explain says why a host that has exited does not capture, and what to do about it.
func (h *host) explain() error {
	n := h.heard()
	name := h.Name()
	client := h.Target.command[0]
	said := prose.Textf("it gave no reason")
	if len(n.complaints) > 0 {
		said = prose.Textf("%s", strings.Join(n.complaints, "; "))
	}
	switch {
	case errors.Is(h.exitErr, exec.ErrNotFound):
		return prose.Errorf("%s cannot be reached, as %s is not installed here or not in PATH", name, client)
	case h.input == nil:
		return prose.Errorf("%s cannot be reached, as %s could not be started: %w", name, client, h.exitErr)
	case !h.greeted.hasHappened() && h.isPod:
		return prose.Errorf("%s cannot be reached (%s); check that kubectl exec can run sh in that pod, or use kubectl debug with rmqsniff's image", name, said)
	case !h.greeted.hasHappened():
		return prose.Errorf("%s cannot be reached (%s); check that ssh gives you a shell there", name, said)
	case n.lacksPrograms && h.isPod:
		return prose.Errorf("%s has neither rmqsniff nor tcpdump; copy rmqsniff into its /usr/local/bin with kubectl cp, or use kubectl debug with rmqsniff's image", name)
	case n.lacksPrograms:
		return prose.Errorf("%s has neither rmqsniff nor tcpdump; install tcpdump there, or copy rmqsniff into its /usr/local/bin", name)
	case h.overdue.hasHappened():
		return prose.Errorf("%s had not sent its last packets %s after the stop; what it had sent is kept, and a narrower filter (-f) gives it less to send", name, stopPatience)
	case n.hasEnded && n.status == 0:
		return prose.Errorf("%s: %w, so its later packets are missing; what it had sent is kept", name, capture.ErrEndedThere)
	case n.hasEnded:
		return prose.Errorf("%s: %s ended there with status %s (%s); what it had sent is kept, and a new run captures there again", name, n.program, n.status, said)
	case h.capturing.hasHappened():
		return prose.Errorf("%s went away (%s); what it had sent is kept, and a new run captures there again once %s reaches it", name, said, client)
	case n.wasDenied && h.isPod:
		return prose.Errorf("%s lacks the right to capture; its container needs the NET_RAW capability and the user root, or use kubectl debug --profile netadmin", name)
	case n.wasDenied && n.triedSudo && !n.hasRoot:
		return prose.Errorf("%s: your user lacks the right to capture, and sudo refused (%s); %s", name, said, allowCapture(n.program))
	case n.wasDenied:
		return prose.Errorf("%s: your user lacks the right to capture; %s", name, allowCapture(n.program))
	}
	return prose.Errorf("%s: the capture could not begin (%s); -i names an interface of that host, and -f takes a tcpdump filter", name, said)
}

func allowCapture(program string) prose.Text {
	return prose.Textf(`log in as root, allow sudo without a password, or run this there once: sudo setcap cap_net_raw+ep "$(command -v %s)"`, program)
}
