package catalog

// An API is one exported function that the hook layer redirects.
type API struct {
	Name string
}
