package catalog

var _ = section(Section{
	Name: "time",
	Families: []Family{
		{
			Name: "delay", Shape: Delay, Noun: "delays",
			Stock:  stock("0", "0.1", "1"),
			Advice: "raise the task's timeout, or set the option force-sleepskip",
		},
	},
})
