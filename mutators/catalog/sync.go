package catalog

const runOwner = "start or stop the program that holds it before taking the snapshot"

var _ = section(Section{
	Name: "mutexes and events",
	Families: []Family{
		{Name: "mutex", Shape: Object, Noun: "the mutex %s", Subject: `its name, with any Global\ prefix`, Advice: runOwner},
		{Name: "event", Shape: Object, Noun: "the event %s", Subject: `its name, with any Global\ prefix`, Advice: runOwner},
	},
	Prepare: "sync_prepare",
	Groups: []Group{
		{DLLs: ntdll, Names: "NtCreateMutant/4 NtOpenMutant/3", Family: "mutex", Handler: "sync_open"},
		{DLLs: ntdll, Names: "NtCreateEvent/5 NtOpenEvent/3", Family: "event", Handler: "sync_open"},
		{DLLs: kernel, Names: "CreateMutex*/3 CreateMutexEx*/4 OpenMutex*/3", Family: "mutex", Flags: Wraps},
		{DLLs: kernel, Names: "CreateEvent*/4 CreateEventEx*/4 OpenEvent*/3", Family: "event", Flags: Wraps},
	},
})
