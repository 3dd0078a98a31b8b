package catalog

var _ = section(Section{
	Name: "drives",
	Families: []Family{
		{
			// The numbers are GetDriveType's. A real guest seldom has this drive, which is type 1.
			Name: "drive", Shape: Number, Noun: "a further drive H:", Min: 2, Max: 6,
			Stock:  []Stock{{"2", "removable"}, {"4", "a network share"}, {"3", "a fixed disk"}, {"5", "a CD-ROM"}},
			Advice: "attach such a drive to the guest, under any letter",
		},
	},
	Prepare: "drives_prepare",
	Groups: []Group{
		{DLLs: kernel, Names: "GetLogicalDrives/0", Family: "drive", Handler: "drives_mask", Flags: Direct},
		{DLLs: kernel, Names: "GetLogicalDriveStrings*/2", Family: "drive", Handler: "drives_list", Flags: Direct},
		{DLLs: kernel, Names: "GetDriveType*/1", Family: "drive", Handler: "drives_type", Flags: Direct},
	},
})
