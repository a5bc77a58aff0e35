// Command userdata builds and checks cloud-init user-data.
package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"github.com/userdata/userdata/internal/cli"
)

func main() {
	// Left alone, the collector lets the heap of a large input double.
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(440 << 20)
	}
	// Never touched, so never resident: it keeps the collector from running all
	// the time while the heap is small.
	ballast := make([]byte, 12<<20)
	status := cli.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	runtime.KeepAlive(ballast)
	os.Exit(status)
}
