package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/cape-multipath/multipath/feedback"
	"github.com/cape-multipath/multipath/mutators/policy"
	"github.com/cape-multipath/multipath/plugin/internal/campaign"
	"github.com/cape-multipath/multipath/plugin/internal/runner"
	"github.com/cape-multipath/multipath/plugin/internal/store"
)

// postReplay queues one run of the campaign's sample. It is stored and scheduled
// as a campaign is, so it survives a restart and counts towards its user's limit.
func (s *Server) postReplay(w http.ResponseWriter, r *http.Request, c *store.Campaign) error {
	f, err := readJSON(w, r)
	if err != nil {
		return err
	}
	p, err := s.takePolicy(f, c)
	replay := &store.Campaign{
		State: store.Queued, User: c.User, Sample: c.Sample, Task: c.Task, Runner: c.Runner,
		Budget: campaign.Budget{Runs: 1, RunTimeout: c.Budget.RunTimeout}, ReplayOf: c.ID, Policy: &p,
	}
	if err := cmp.Or(err, f.user(&replay.User), f.noMore()); err != nil {
		return err
	}
	if _, err := s.add(replay, nil); err != nil {
		return err
	}
	w.Header().Set("Location", campaignsPath+"/"+c.ID+"/replays/"+replay.ID)
	return reply(w, http.StatusAccepted, s.describeReplay(replay))
}

func (s *Server) takePolicy(f fields, c *store.Campaign) (policy.Policy, error) {
	text, hasPolicy := f.take("policy")
	number, hasFinding := f.take("finding")
	switch {
	case hasPolicy == hasFinding:
		return policy.Policy{}, refuse(http.StatusBadRequest, `give one of {"policy": {...}} and {"finding": N}`)
	case hasFinding:
		return s.findingPolicy(c, number)
	}
	p, err := policy.Parse([]byte(text))
	if err != nil {
		return p, refuse(http.StatusBadRequest, "policy: %w", err)
	}
	return p, nil
}

// replay journals its one run's start, so that after a kill the trial is adopted.
func replay(ctx context.Context, config campaign.Config, p policy.Policy) (*feedback.Trace, error) {
	entries, err := config.Journal.Entries()
	if err != nil {
		return nil, err
	}
	trial := runner.Trial{Number: 1, Policy: p, Timeout: config.Budget.RunTimeout, Full: true, Resumed: len(entries) > 0}
	if !trial.Resumed {
		if err := config.Journal.Append(campaign.Entry{Trial: trial}); err != nil {
			return nil, err
		}
	}
	return config.Runner.Run(ctx, trial)
}

func (s *Server) describeReplay(c *store.Campaign) map[string]any {
	return map[string]any{
		"id": c.ID, "campaign": c.ReplayOf, "state": c.State, "message": s.scheduler.explain(c),
		"user": c.User, "created": c.Created, "policy": c.Policy,
	}
}

func (s *Server) listReplays(w http.ResponseWriter, _ *http.Request, c *store.Campaign) error {
	replays, err := s.DB.List(store.Filter{ReplayOf: c.ID})
	if err != nil {
		return err
	}
	shown := make([]any, len(replays))
	for i, replay := range replays {
		shown[i] = s.describeReplay(replay)
	}
	return reply(w, http.StatusOK, map[string]any{"replays": shown})
}

func (s *Server) getReplay(w http.ResponseWriter, r *http.Request, c *store.Campaign) error {
	replay, err := s.DB.Campaign(r.PathValue("replay"))
	if errors.Is(err, store.ErrNotFound) || err == nil && replay.ReplayOf != c.ID {
		return refuse(http.StatusNotFound, "the campaign has no replay %.40q", r.PathValue("replay"))
	} else if err != nil {
		return err
	}
	shown := s.describeReplay(replay)
	if replay.State == store.Finished {
		var trace feedback.Trace
		if err := s.DB.Result(replay.ID, &trace); err != nil {
			return err
		}
		shown["trace"] = trace
	}
	return reply(w, http.StatusOK, shown)
}
