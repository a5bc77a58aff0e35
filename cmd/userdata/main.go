// Command userdata builds and checks cloud-init user-data.
package main

import (
	"os"

	"github.com/userdata/userdata/internal/cli"
)

func main() {
	tuneCollector()
	os.Exit(cli.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
