// Command example is an outside mutator that offers a site's own host and user
// names, for samples that act only on the machines they were aimed at.
//
// It reads comma-separated names from SITE_HOSTS and SITE_USERS.
package main

import (
	"context"
	"log"
	"os"
	"strings"

	"github.com/cape-multipath/multipath/mutators"
	"github.com/cape-multipath/multipath/mutators/policy"
)

// siteNames holds the names to offer, by family.
type siteNames map[string][]string

func (s siteNames) Offer(_ context.Context, q policy.Query) ([]mutators.Offer, error) {
	var offers []mutators.Offer
	for _, name := range s[q.Family] {
		if strings.EqualFold(name, string(q.Real.Value)) {
			continue
		}
		// Above a common value's 0.3, since the sample was found at this site.
		offers = append(offers, mutators.Offer{Rule: rename(q.Family, name), Weight: 0.6})
	}
	return offers, nil
}

func rename(family, name string) policy.Rule {
	return policy.Rule{Family: family, Op: policy.Retarget, Value: policy.Value(name)}
}

func main() {
	log.SetFlags(0)
	names := siteNames{}
	for family, variable := range map[string]string{"computer": "SITE_HOSTS", "user": "SITE_USERS"} {
		for name := range strings.SplitSeq(os.Getenv(variable), ",") {
			if name = strings.TrimSpace(name); name == "" {
				continue
			}
			if err := rename(family, name).Validate(); err != nil {
				log.Fatalf("%s: %s: %v", variable, name, err)
			}
			names[family] = append(names[family], name)
		}
	}
	if len(names) == 0 {
		log.Fatal("set SITE_HOSTS or SITE_USERS to a comma-separated list of names")
	}
	mutators.Serve(names)
}
