package catalog

// The families that say how the sample is started.
const (
	FileName    = "file-name"
	StartFolder = "start-folder"
	Arguments   = "arguments"
)

var _ = section(Section{
	Name: "launch",
	Families: []Family{
		{
			Name: FileName, Shape: Text, Launch: true, Noun: "the sample's file name", Max: 128,
			Stock:  stock("svchost.exe", "sample.exe"),
			Advice: "submit the sample under that name",
		},
		{
			Name: StartFolder, Shape: Text, Launch: true, Noun: "the sample's folder", Max: 128,
			Stock:  stock(`%APPDATA%`, `C:\ProgramData`, `C:\Windows`),
			Advice: "submit the sample with the option curdir",
		},
		{
			Name: Arguments, Shape: Text, Launch: true, Noun: "the command line's arguments", Max: 1024,
			Advice: "submit the sample with the option arguments",
		},
	},
})
