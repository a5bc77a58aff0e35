// Command userdata builds and checks cloud-init user-data.
package main

import (
	"os"
	"runtime"

	"github.com/userdata/userdata/internal/cli"
)

func main() {
	// Never touched, so never resident: it keeps the collector from running all
	// the time while the heap is small.
	ballast := make([]byte, 12<<20)
	status := cli.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	runtime.KeepAlive(ballast)
	os.Exit(status)
}
