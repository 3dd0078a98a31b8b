package catalog

// Calls is the family of perturbation rules.
const Calls = "call"

var _ = section(Section{
	Name:    "perturbation",
	Prepare: "perturb_prepare",
	Families: []Family{
		{
			Name: Calls, Shape: Call, Noun: "the call on %s", Subject: "the path, host:port or command that the call acts on",
			Advice: "make that operation fail, for instance with permissions or a firewall rule",
		},
	},
})
