// Command multipath finds what a sample does on other machines than the sandbox.
package main

import (
	"os"

	"github.com/cape-multipath/multipath/plugin"
)

func main() {
	os.Exit(plugin.Main(os.Args[1:]))
}
