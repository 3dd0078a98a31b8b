package catalog

var _ = section(Section{
	Name: "time",
	Families: []Family{
		{
			Name: "delay", Shape: Delay, Noun: "delays",
			Stock:  stock("0", "0.1", "1"),
			Advice: "raise the task's timeout, or set the option force-sleepskip",
		},
		{
			Name: "uptime", Shape: Number, Noun: "the uptime in seconds", Min: 1, Max: 400 * 86400,
			Stock:  []Stock{{"864000", "10 days"}, {"60", "a minute"}},
			Advice: "let the guest run for that long before taking the snapshot",
		},
		{
			Name: "date", Shape: Number, Noun: "the date", Min: 631152000, Max: 4102444800,
			Stock:  []Stock{{"1434369600", "15 June 2015"}, {"2065521600", "15 June 2035"}},
			Advice: "submit the sample with that clock",
		},
	},
})
