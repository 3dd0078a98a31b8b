package catalog

var _ = section(Section{
	Name: "files",
	Families: []Family{
		{
			Name: "file", Shape: Object, Noun: "%s",
			Subject: `a path: C:\dir\a.cfg, \\.\pipe\name, \\.\Device, /etc/name`,
			Advice:  "create or remove it before taking the snapshot",
		},
		{
			Name: "contents", Shape: Data, Noun: "the file %s", Subject: "a file's path",
			Stock:  stock("1"),
			Advice: "write that into the file before taking the snapshot",
		},
		{
			Name: "folder", Shape: List, Noun: "the folder %s", Subject: "a folder's path",
			Stock:  stock("report.docx", "budget.xlsx", "holiday.jpg", "notes.txt", "invoice.pdf"),
			Advice: "add or remove those files before taking the snapshot",
		},
	},
})
