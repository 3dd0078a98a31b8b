package bench

import (
	"context"
	"slices"

	"github.com/cape-multipath/multipath/feedback"
	"github.com/cape-multipath/multipath/mutators/policy"
	"github.com/cape-multipath/multipath/plugin/internal/campaign"
	"github.com/cape-multipath/multipath/plugin/internal/runner/gates"
)

// Soundness is how whole campaigns fare on noisy models. Each share is of all
// campaigns, from 0 to 1.
type Soundness struct {
	Campaigns int `json:"campaigns"`
	// True is the share that confirm hidden activity, and Minimal the share that
	// do so with no rule to spare.
	True    float64 `json:"true_finding"`
	Minimal float64 `json:"minimal_finding"`
	// False is the share that confirm a finding of either kind of which any part
	// is untrue. Misleading also counts the findings marked unconfirmed.
	False      float64 `json:"false_finding"`
	Misleading float64 `json:"false_finding_or_lead"`
}

// Noisy runs default campaigns on models that drop steps and add stray actions,
// and holds their findings against the models without noise.
func Noisy(ctx context.Context, models []*gates.Model, options Options) (map[string]Soundness, error) {
	all := map[string]Soundness{}
	for _, name := range options.Strategies {
		campaigns, err := eachCampaign(ctx, models, options, name, checkFindings)
		if err != nil {
			return nil, err
		}
		var sum Soundness
		for _, c := range campaigns {
			sum.True, sum.Minimal = sum.True+c.True, sum.Minimal+c.Minimal
			sum.False, sum.Misleading = sum.False+c.False, sum.Misleading+c.Misleading
		}
		n := float64(len(campaigns))
		all[name] = Soundness{len(campaigns), sum.True / n, sum.Minimal / n, sum.False / n, sum.Misleading / n}
	}
	return all, nil
}

func checkFindings(ctx context.Context, model gates.Runner, config campaign.Config) (Soundness, error) {
	model.Noisy = true
	config.Runner = model
	result, err := campaign.Run(ctx, config)
	if err != nil {
		return Soundness{}, err
	}
	var s Soundness
	for _, f := range result.Findings {
		switch {
		case !holds(model.Model, f, f.Policy):
			s.Misleading = 1
			if f.Confirmed {
				s.False = 1
			}
		case f.Confirmed && f.Kind == campaign.Revealed:
			s.True = 1
			if isMinimal(model.Model, f) {
				s.Minimal = 1
			}
		}
	}
	return s, nil
}

// holds reports whether the policy really reveals, or hides, all the finding's actions.
func holds(model *gates.Model, f campaign.Finding, p policy.Policy) bool {
	with, without := model.Actions(p), model.Actions(policy.Policy{})
	if f.Kind == campaign.Evasion {
		with, without = without, with
	}
	return !slices.ContainsFunc(f.Actions, func(a feedback.Action) bool { return !with[a.Site] || without[a.Site] })
}

func isMinimal(model *gates.Model, f campaign.Finding) bool {
	for i := range f.Policy.Rules {
		if holds(model, f, policy.Policy{Rules: slices.Delete(slices.Clone(f.Policy.Rules), i, i+1)}) {
			return false
		}
	}
	return true
}
