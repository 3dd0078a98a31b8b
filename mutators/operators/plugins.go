package operators

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/cape-multipath/multipath/mutators"
	"github.com/cape-multipath/multipath/mutators/policy"
)

// pluginTimeout bounds an outside mutator's start, and each of its answers.
const pluginTimeout = 10 * time.Second

// WithPlugins starts the outside mutators at paths, and returns a mutator that
// adds their offers to those of base. One that fails in any way is dropped with
// a warning. Calling stop ends them all.
func WithPlugins(base mutators.Mutator, paths []string, log logrus.FieldLogger) (m mutators.Mutator, stop func()) {
	if len(paths) == 0 {
		return base, func() {}
	}
	h := &host{base: base, log: log}
	for _, path := range paths {
		h.add(&process{path: path, timeout: pluginTimeout})
	}
	return h, h.stop
}

type host struct {
	base mutators.Mutator
	log  logrus.FieldLogger

	mu      sync.Mutex
	plugins []*process
}

func (h *host) add(p *process) {
	h.plugins = append(h.plugins, p)
	if err := p.start(); err != nil {
		h.drop(p, err)
	}
}

func (h *host) Offer(ctx context.Context, q policy.Query) ([]mutators.Offer, error) {
	offers, err := h.base.Offer(ctx, q)
	// A sample must not get a mutator dropped by asking about a subject that no
	// rule can name.
	if err != nil || !nameable(q.Subject) {
		return offers, err
	}
	h.mu.Lock()
	plugins := slices.Clone(h.plugins)
	h.mu.Unlock()
	for _, p := range plugins {
		more, err := h.ask(ctx, p, q)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			h.drop(p, err)
		}
		offers = slices.Concat(offers, more)
	}
	return rank(offers), nil
}

func (h *host) ask(ctx context.Context, p *process, q policy.Query) ([]mutators.Offer, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, p.timeout, fmt.Errorf("it gave no answer in %v", p.timeout))
	defer cancel()
	query, err := json.Marshal(q)
	if err != nil {
		return nil, err
	}
	reply, err := p.call(ctx, query)
	if err != nil {
		return nil, err
	}
	var offers []mutators.Offer
	if err := json.Unmarshal(reply, &offers); err != nil {
		return nil, fmt.Errorf("its answer is no list of offers: %w", err)
	}
	for _, offer := range offers {
		if err := checkOffer(offer, q); err != nil {
			return nil, err
		}
	}
	offers = rank(offers)
	return offers[:min(len(offers), maxOffers)], nil
}

func checkOffer(offer mutators.Offer, q policy.Query) error {
	if err := offer.Rule.Validate(); err != nil {
		return fmt.Errorf("it offered an invalid rule: %w", err)
	}
	if !offer.Rule.Matches(q) {
		return fmt.Errorf("it offered %q, which does not answer the query of family %s", offer.Rule, q.Family)
	}
	if offer.Weight <= 0 || offer.Weight > 1 {
		return fmt.Errorf("it offered the weight %v, which must be above 0 and at most 1", offer.Weight)
	}
	return nil
}

// drop ends p and warns, unless another query has done so already.
func (h *host) drop(p *process, cause error) {
	h.mu.Lock()
	i := slices.Index(h.plugins, p)
	if i >= 0 {
		h.plugins = slices.Delete(h.plugins, i, i+1)
	}
	h.mu.Unlock()
	if i < 0 {
		return
	}
	p.stop(0)
	log := h.log.WithField("mutator", p.path).WithError(cause)
	if said := p.stderr.String(); said != "" {
		log = log.WithField("stderr", said)
	}
	log.Warn("dropped an outside mutator, and going on without it")
}

func (h *host) stop() {
	h.mu.Lock()
	plugins := h.plugins
	h.plugins = nil
	h.mu.Unlock()
	for _, p := range plugins {
		p.stop(time.Second)
	}
}
