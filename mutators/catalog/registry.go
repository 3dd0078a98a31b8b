package catalog

const editRegistry = "edit the registry before taking the snapshot"

var _ = section(Section{
	Name: "registry",
	Families: []Family{
		{Name: "key", Shape: Object, Noun: "the key %s", Subject: `HKLM\Software\Name`, Advice: editRegistry},
		{
			Name: "value", Shape: Entry, Noun: "the registry value %s", Subject: `HKCU\Software\Key\Name`,
			Stock: stock("1", "0"), Advice: editRegistry,
		},
		{Name: "subkeys", Shape: List, Noun: "the list of keys under %s", Subject: "a key", Stock: stock("Microsoft Office", "VBOX__"), Advice: editRegistry},
		{Name: "values", Shape: List, Noun: "the list of values of %s", Subject: "a key", Stock: stock("Installed"), Advice: editRegistry},
	},
})
