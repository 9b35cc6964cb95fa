package capture

import (
	"fmt"
	"time"

	"rmqsniff/internal/prose"
)

// clockRepairs counts what was wrong with the times of one input.
type clockRepairs struct {
	wildPackets int
	steps       int
	largestStep time.Duration // negative if the clock went back
}

func (r *clockRepairs) addStep(step time.Duration) {
	r.steps++
	if step.Abs() > r.largestStep.Abs() {
		r.largestStep = step
	}
}

// warnings describes the repairs to the user.
func (r *clockRepairs) warnings(input prose.Text) []prose.Text {
	var warnings []prose.Text
	switch {
	case r.wildPackets == 1:
		warnings = append(warnings, prose.Textf("%s has a packet with a wrong time; it is shown at the time of the packet next to it", input))
	case r.wildPackets > 1:
		warnings = append(warnings, prose.Textf("%s has %d packets with a wrong time; each is shown at the time of the packet next to it", input, r.wildPackets))
	}
	switch {
	case r.steps == 1:
		warnings = append(warnings, stepWarning(input, r.largestStep))
	case r.steps > 1:
		warnings = append(warnings, prose.Textf("%s (the largest of %d jumps)", stepWarning(input, r.largestStep), r.steps))
	}
	return warnings
}

func stepWarning(clockOwner prose.Text, step time.Duration) prose.Text {
	if step < 0 {
		return prose.Textf("the clock of %s jumps back by %s s; later times are shown as if it had not", clockOwner, inSeconds(-step))
	}
	return prose.Textf("the clock of %s jumps forward by %s s; later times are shown as if it had not", clockOwner, inSeconds(step))
}

// inSeconds writes a difference of clocks to the millisecond, however large it is.
func inSeconds(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()) }
