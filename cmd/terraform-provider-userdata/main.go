// Command terraform-provider-userdata is the plugin for Terraform and OpenTofu,
// which start it themselves. `make install-provider` installs it.
package main

import (
	"context"
	"log"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"

	"github.com/userdata/userdata/internal/provider"
)

func main() {
	opts := providerserver.ServeOpts{Address: "registry.terraform.io/" + provider.Source}
	if err := providerserver.Serve(context.Background(), provider.New, opts); err != nil {
		log.Fatal(err)
	}
}
