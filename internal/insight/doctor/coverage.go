package doctor

import (
	"slices"
	"strings"

	"rmqsniff/capture"
	"rmqsniff/internal/budget"
	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/textfmt"
)

// Coverage says how much traffic the rules saw, and what they could not judge.
type Coverage struct {
	First, Last     capture.Time
	Packets, Frames int64
	// Checks says which promises held, and which cannot be seen from where the capture was made.
	Checks []Check
	// Unjudged says what else the capture is too short or too partial to tell, a sentence each.
	Unjudged []string
	// Shortages is what the run gave up for lack of memory. Unjudged has them too.
	Shortages []budget.Shortage

	// expired counts the findings that were forgotten, a day after their last evidence.
	expired int64
}

// Coverage returns what has been looked at so far, and what could not be judged.
func (d *Doctor) Coverage() Coverage {
	overview := d.cluster.Overview()
	return d.coverage(d.examine(), &overview)
}

// Shortages lists what the pipeline, the ledger and the rules have given up for lack of memory.
func (d *Doctor) Shortages() []budget.Shortage {
	return slices.Concat(d.run.Shortages(), d.cluster.Clock.Shortages())
}

func (d *Doctor) coverage(out *reporter, overview *ledger.Overview) Coverage {
	c := Coverage{
		First:     d.run.First,
		Last:      d.run.Now,
		Packets:   d.run.Capture.Packets,
		Frames:    d.run.Frames,
		Checks:    d.checks(out.drafts, overview),
		Shortages: d.Shortages(),
	}
	for _, expired := range d.expired {
		c.expired += *expired
	}
	c.noteLength(out, overview)
	d.noteMissingPackets(out)
	c.noteShortages(out)
	if c.expired > 0 {
		out.cannotJudge("%s ended more than a day before the capture did, and %s left out.", textfmt.Count(c.expired, "finding"), plural(c.expired, "is", "are"))
	}
	c.Unjudged = out.unjudged
	return c
}

func (c *Coverage) noteLength(out *reporter, overview *ledger.Overview) {
	var unheard names
	for _, group := range overview.Groups {
		if !group.Subscribed {
			unheard.add(group.Name)
		}
	}
	span := c.Last.Sub(c.First)
	switch {
	case c.Frames == 0:
		out.cannotJudge("There is no RocketMQ frame in the capture, so only attempts to connect could be judged.")
	case span < minConsumerSpan:
		out.cannotJudge("The capture spans only %s. Stuck queues, rising lag, lock waits and differing subscriptions take over 30 s to show; "+
			"capture a minute or more.", textfmt.Duration(span))
	case !unheard.isEmpty():
		out.cannotJudge("No heartbeat with the subscriptions of %s was seen, so they were not compared.", unheard.of("group"))
	}
}

// noteShortages puts those that have the same effect, which come together, into one sentence.
func (c *Coverage) noteShortages(out *reporter) {
	var givenUp names
	for i, shortage := range c.Shortages {
		givenUp.add(textfmt.Commas(shortage.Count) + " " + shortage.What)
		if i+1 == len(c.Shortages) || c.Shortages[i+1].Effect != shortage.Effect {
			out.cannotJudge("Memory was short: %s were given up, so %s. Raise --memory.", givenUp, shortage.Effect)
			givenUp = names{}
		}
	}
}

func (d *Doctor) noteMissingPackets(out *reporter) {
	if d.run.Capture.Excerpt {
		out.cannotJudge("The file holds only what a filter selected. The whole capture may give other findings, or other causes for these.")
	}
	oneSided := d.oneSided()
	if oneSided > 0 {
		out.cannotJudge("%s %s seen in one direction only, so delays and missing answers there were not judged.",
			textfmt.Count(oneSided, "connection"), plural(oneSided, "was", "were"))
	}
}

// ChecksIn returns the checks that came to that state. Without any frame there are none, and Unjudged says why.
func (c *Coverage) ChecksIn(state CheckState) []Check {
	if c.Frames == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.Checks), func(check Check) bool { return check.State != state })
}

// summary names the checks that held, and those that could not be made.
func (c *Coverage) summary() string {
	held := sectionsAfter("Checked, no problem: ", c.ChecksIn(Held))
	notVisible := sectionsAfter("Not visible from here: ", c.ChecksIn(NotVisible))
	return strings.TrimSpace(held + " " + notVisible)
}

func sectionsAfter(words string, checks []Check) string {
	if len(checks) == 0 {
		return ""
	}
	var sections []string
	for _, check := range checks {
		sections = append(sections, strings.ToLower(check.Section))
	}
	return words + strings.Join(sections, ", ") + "."
}
