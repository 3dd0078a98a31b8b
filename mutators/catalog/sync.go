package catalog

const runOwner = "start or stop the program that holds it before taking the snapshot"

var _ = section(Section{
	Name: "mutexes and events",
	Families: []Family{
		{Name: "mutex", Shape: Object, Noun: "the mutex %s", Subject: `its name, with any Global\ prefix`, Advice: runOwner},
		{Name: "event", Shape: Object, Noun: "the event %s", Subject: `its name, with any Global\ prefix`, Advice: runOwner},
	},
})
