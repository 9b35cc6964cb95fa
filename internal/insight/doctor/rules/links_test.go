package rules_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"rmqsniff/internal/insight/doctor"
)

// validate reports a rule that is listed twice, a link to a rule that is not listed, and links that form a cycle.
func validate(rules []*doctor.Rule) error {
	byID := map[string]*doctor.Rule{}
	for _, rule := range rules {
		if byID[rule.ID] != nil {
			return fmt.Errorf("the rule %s is listed twice", rule.ID)
		}
		byID[rule.ID] = rule
	}
	var err error
	for _, rule := range rules {
		err = cmp.Or(err, validateEffects(byID, []string{rule.ID}))
	}
	return err
}

// validateEffects follows the links from the last rule of a chain.
func validateEffects(byID map[string]*doctor.Rule, chain []string) error {
	rule := byID[chain[len(chain)-1]]
	var err error
	for _, link := range rule.Explains {
		for _, effect := range link.Effects {
			isOwn := effect == rule.ID && (link.Variant != "" || link.Same&doctor.Proxy != 0)
			switch {
			case byID[effect] == nil || link.Same == 0:
				return fmt.Errorf("%s explains %s, which is not listed or shares nothing with it", rule.ID, effect)
			case isOwn:
			case slices.Contains(chain, effect):
				return fmt.Errorf("rules explain each other: %s and %s", strings.Join(chain, ", "), effect)
			default:
				err = cmp.Or(err, validateEffects(byID, append(slices.Clone(chain), effect)))
			}
		}
	}
	return err
}
