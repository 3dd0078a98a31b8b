package catalog

import (
	"slices"
	"strconv"
	"strings"
)

// A Group describes APIs that the hook layer redirects and serves alike.
//
// A simple API needs no C. With an Effect, it is recorded as an action. With a
// Number family, its result is the answer. With Wraps, the calls that it makes
// are served in its name.
type Group struct {
	// DLLs lists those that may export the APIs, without ".dll" or a version.
	DLLs string
	// Names lists the APIs as Name/N, where N counts the arguments' stack slots
	// on 32 bit. A * stands for both A and W.
	Names string
	// Family is the one that the APIs ask about, or the main one.
	Family string
	// Handler is the C function that serves them, where the default does not.
	Handler string
	Flags   Flags

	Effect         Effect
	Target, Detail Arg
	Result         Result
	// Buffer is the data that the APIs move, which a perturbation may cut or change.
	Buffer Arg
}

// Flags change how a call is dispatched.
type Flags uint16

const (
	// Wraps lets the calls that the API makes speak for it.
	Wraps Flags = 1 << iota
	// AnySection says that those calls are the point of it in whatever section they are.
	AnySection
	// Direct serves only calls straight from the sample, which spares a busy API a stack walk.
	Direct
	// Always runs the handler for everyone's calls, not only the sample's.
	Always
	// Bookkeeping is Always without a stack walk, for a handler that records nothing.
	Bookkeeping
	// CallsBack marks an API that runs the sample's code before it returns.
	CallsBack
	// Waits marks an action that may outlast the run, and so is recorded before it is made too.
	Waits
	// NamesResult makes the target the name of the handle that the API returns.
	NamesResult
	// Cdecl marks the C calling convention.
	Cdecl
	// Wide marks UTF-16 strings. A name that ends in W has it by itself.
	Wide
	// Silenceable marks an action whose success can be faked, since it returns nothing else.
	Silenceable
	// Redirects marks an action that replaces a standard stream.
	Redirects
)

// An Arg says where an action's target or detail is found.
type Arg struct {
	Kind     ArgKind
	Index    uint8
	Constant string
}

// ArgKind says how an argument is read.
type ArgKind string

func constant(text string) Arg { return Arg{Kind: "constant", Constant: text} }
func text(i uint8) Arg         { return Arg{Kind: "string", Index: i} }
func path(i uint8) Arg         { return Arg{Kind: "path", Index: i} }    // made absolute
func unicode(i uint8) Arg      { return Arg{Kind: "unicode", Index: i} } // a UNICODE_STRING
func process(i uint8) Arg      { return Arg{Kind: "process", Index: i} } // a handle, read as the image's name
func thread(i uint8) Arg       { return Arg{Kind: "thread", Index: i} }  // likewise
func address(i uint8) Arg      { return Arg{Kind: "address", Index: i} } // a sockaddr
func socket(i uint8) Arg       { return Arg{Kind: "socket", Index: i} }  // read as its peer
func named(i uint8) Arg        { return Arg{Kind: "named", Index: i} }   // the result of an API with NamesResult
func sent(i uint8) Arg         { return Arg{Kind: "sent", Index: i} }    // a buffer, which its length follows
func received(i uint8) Arg     { return Arg{Kind: "received", Index: i} }

var argKinds = []ArgKind{"none", "constant", "string", "path", "unicode", "process", "thread", "address", "socket", "named", "sent", "received"}

// Result says how an API tells success.
type Result string

const (
	status    Result = "status"     // an NTSTATUS
	hresult   Result = "hresult"    // an HRESULT
	boolean   Result = "bool"       // not FALSE
	pointer   Result = "pointer"    // not NULL
	handle    Result = "handle"     // not INVALID_HANDLE_VALUE
	errorCode Result = "error_code" // zero
	count     Result = "count"      // not -1
	instance  Result = "instance"   // above 32, as ShellExecute has it
)

var results = []Result{"none", status, hresult, boolean, pointer, handle, errorCode, count, instance}

// The DLLs among which Windows has moved functions over the years.
const (
	ntdll   = "ntdll"
	kernel  = "kernel32 kernelbase"
	advapi  = "advapi32 kernel32 kernelbase sechost"
	shlwapi = "shlwapi kernelbase shcore"
	crt     = "msvcrt msvcr ucrtbase"
)

// An API is one function of a Group.
type API struct {
	Group
	Name string
	Args int
}

// APIs returns the section's functions, one for each name.
func (s *Section) APIs() []API {
	var apis []API
	for _, group := range s.Groups {
		for word := range strings.FieldsSeq(group.Names) {
			pattern, slots, _ := strings.Cut(word, "/")
			args, err := strconv.Atoi(slots)
			if err != nil {
				panic("catalog: " + word + " lacks its count of arguments")
			}
			names := []string{strings.Replace(pattern, "*", "A", 1), strings.Replace(pattern, "*", "W", 1)}
			for _, name := range slices.Compact(names) {
				api := API{Group: group, Name: name, Args: args}
				if strings.HasSuffix(name, "W") || name != pattern && name == names[1] {
					api.Flags |= Wide
				}
				apis = append(apis, api)
			}
		}
	}
	return apis
}

// handler returns the C function that serves the API, or "" for none.
func (a API) handler() string {
	switch {
	case a.Handler != "":
		return a.Handler
	case a.Effect != "":
		return "act"
	case a.Flags&Wraps == 0 && a.Family != "" && FamilyNamed(a.Family).Shape == Number:
		return "number_returned"
	}
	return ""
}
