package catalog

var _ = section(Section{
	Name: "processes and modules",
	Families: []Family{
		{
			Name: "processes", Shape: List, Noun: "the list of processes",
			Stock:  stock("wireshark.exe", "procmon.exe", "vboxservice.exe", "avp.exe", "outlook.exe", "chrome.exe"),
			Advice: "start or stop those programs before taking the snapshot",
		},
	},
})
