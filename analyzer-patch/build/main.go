// Command build writes the hook layer's DLLs and launchers into a folder, for a package.
package main

import (
	"context"
	"fmt"
	"os"

	analyzerpatch "github.com/cape-multipath/multipath/analyzer-patch"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: build FOLDER")
		os.Exit(2)
	}
	if err := analyzerpatch.Build(context.Background(), os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
