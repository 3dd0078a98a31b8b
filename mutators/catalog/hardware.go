package catalog

var _ = section(Section{
	Name: "hardware",
	Families: []Family{
		{
			Name: "cpus", Shape: Number, Noun: "the number of processors", Min: 1, Max: 64,
			Stock: stock("8", "1", "32"), Advice: "give the guest that many processors",
		},
		{
			Name: "memory", Shape: Number, Noun: "the memory in MB", Min: 256, Max: 1 << 20,
			Stock: stock("16384", "1024", "131072"), Advice: "give the guest that much memory",
		},
	},
})
