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
	// The address only labels logs. The provider is in no registry.
	opts := providerserver.ServeOpts{Address: "localhost/" + provider.Source}
	if err := providerserver.Serve(context.Background(), provider.New, opts); err != nil {
		log.Fatal(err)
	}
}
