package catalog

var languages = []Stock{
	{"0x419", "Russian"}, {"0x407", "German"}, {"0x409", "US English"}, {"0x416", "Brazilian Portuguese"},
	{"0x804", "Chinese"}, {"0x411", "Japanese"}, {"0x412", "Korean"}, {"0x410", "Italian"},
	{"0x40c", "French"}, {"0xc0a", "Spanish"}, {"0x422", "Ukrainian"}, {"0x429", "Persian"},
}

var _ = section(Section{
	Name: "locale",
	Families: []Family{
		{
			Name: "keyboard", Shape: Number, Noun: "the keyboard", Min: 0x401, Max: 0xffff,
			Stock: languages, Advice: "make that the default keyboard layout",
		},
	},
})
