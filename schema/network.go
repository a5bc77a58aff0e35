package schema

import "sync"

// NetworkV1 returns the built-in schema of network-config version 1, without
// the "network" key that may wrap it. It does not require any top-level key.
func NetworkV1() *Schema { return networkV1() }

// NetworkV2 is like [NetworkV1] for version 2. It has netplan's keys as well as
// cloud-init's, since cloud-init hands such a file to netplan unread.
func NetworkV2() *Schema { return networkV2() }

var (
	networkV1 = sync.OnceValue(func() *Schema { return builtIn("networkv1") })
	networkV2 = sync.OnceValue(func() *Schema { return builtIn("networkv2") })
)
