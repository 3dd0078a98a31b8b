package catalog

// Effect is what an action does, whichever API did it.
type Effect string

// Effects that change the machine, use the network or spy on the user. The
// comment says what the action's target is, then its detail.
const (
	FileWrite      Effect = "file.write"      // path; for a copy, the source
	FileDelete     Effect = "file.delete"     // path
	FileMove       Effect = "file.move"       // new path; old path
	FileChange     Effect = "file.change"     // path; "attributes", "times" or "mode"
	FolderCreate   Effect = "folder.create"   // path
	KeyCreate      Effect = "key.create"      // key
	KeyDelete      Effect = "key.delete"      // key
	ValueSet       Effect = "value.set"       // key\name; data
	ValueDelete    Effect = "value.delete"    // key\name
	ProcessStart   Effect = "process.start"   // command line; image path
	ProcessEnd     Effect = "process.end"     // the other process's image name
	ProcessWrite   Effect = "process.write"   // the other process's image name
	ProcessControl Effect = "process.control" // likewise: a thread made or redirected in it
	ServiceCreate  Effect = "service.create"  // service name; command line
	ServiceControl Effect = "service.control" // service name
	NetResolve     Effect = "net.resolve"     // host name
	NetConnect     Effect = "net.connect"     // host:port, or a share
	NetListen      Effect = "net.listen"      // address:port
	NetSend        Effect = "net.send"        // host:port, where known
	NetRequest     Effect = "net.request"     // URL
	Encrypt        Effect = "encrypt"         // none
	Spy            Effect = "spy"             // "keyboard", "mouse", "clipboard" or "screen"
	Shutdown       Effect = "shutdown"        // none
)

// Effects that count as coverage, but alone are no finding.
const (
	MutexCreate Effect = "mutex.create" // name
	LibraryLoad Effect = "library.load" // name
	Other       Effect = "other"        // whatever the API acts on, if it has a name
)

var effects = []Effect{
	FileWrite, FileDelete, FileMove, FileChange, FolderCreate, KeyCreate, KeyDelete, ValueSet, ValueDelete,
	ProcessStart, ProcessEnd, ProcessWrite, ProcessControl, ServiceCreate, ServiceControl,
	NetResolve, NetConnect, NetListen, NetSend, NetRequest, Encrypt, Spy, Shutdown, MutexCreate, LibraryLoad, Other,
}

// Conspicuous reports whether an action with this effect can be a finding.
func (e Effect) Conspicuous() bool {
	return e != MutexCreate && e != LibraryLoad && e != Other && e != ""
}
