package catalog

var _ = section(Section{
	Name: "names",
	Families: []Family{
		{
			Name: "user", Shape: Text, Noun: "the user name", Max: 20,
			Stock:  stock("jmiller", "sandbox", "Administrator"),
			Advice: "run the agent under an account of that name",
		},
		{
			Name: "computer", Shape: Text, Noun: "the computer name", Max: 15,
			Stock:  stock("DESKTOP-7H3KQ2M", "SANDBOX"),
			Advice: "rename the guest",
		},
		{
			Name: "variable", Shape: Entry, Noun: "the environment variable %s", Subject: "its name",
			Stock:  stock("1"),
			Advice: "set it for the agent's account",
		},
	},
})
