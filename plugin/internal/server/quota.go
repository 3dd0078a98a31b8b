package server

import (
	"time"

	"github.com/cape-multipath/multipath/plugin/internal/store"
)

// A quota holds each user's runs of the last day, and those promised to
// campaigns under way. So a campaign that starts is never stopped halfway.
type quota struct {
	limit int
	spent map[string]int
}

func (s *scheduler) quota(claims []store.Claim) (quota, error) {
	q := quota{limit: s.server.Config.Limits.RunsPerUser, spent: map[string]int{}}
	if q.limit == 0 {
		return q, nil
	}
	var err error
	if q.spent, err = s.server.DB.RunsSince(time.Now().Add(-24 * time.Hour)); err != nil {
		return q, err
	}
	for _, c := range claims {
		if c.State == store.Running || s.active[c.ID] != nil {
			q.spent[c.User] += c.RunsLeft
		}
	}
	return q, nil
}

// allows lets a budget from before the limit was lowered have a day to itself.
func (q quota) allows(c store.Claim) bool {
	return q.limit == 0 || q.spent[c.User]+min(c.RunsLeft, q.limit) <= q.limit
}
