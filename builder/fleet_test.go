package builder_test

import (
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/userdata/userdata/builder"
)

// The hosts of a large fleet take turns on a core, and differ in their parts and findings.
func TestLargeFleetGivesEachHostWhatItGetsAlone(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	m, list, err := builder.Load(writeManifest(t, `version: 1
for_each: ${toset(formatlist("%v", range(200)))}
parts:
  - cloud_config:
      hostname: h${each.key}
      $if each.key % 3 == 0:
        apt_update: true
  - $if each.key % 2 == 0:
      - cloud_config: {runcmd: ['echo ${each.key} > /etc/number']}
network_config: {version: 2, ethernets: {eth0: {addresses: ['10.0.${each.key}.2/24']}}}
`), builder.Options{})
	if m == nil {
		t.Fatal(err, list)
	}
	all, err := m.Build(t.Context())
	if err != nil || len(all.Hosts) != 200 || len(all.Diagnostics) == 0 {
		t.Fatal(err, len(all.Hosts), all.Diagnostics)
	}
	findingsOf := func(result builder.Result, host string) (found []string) {
		for _, d := range result.Diagnostics {
			if slices.Contains(d.Hosts.Slice(), host) {
				found = append(found, fmt.Sprint(d.Line, d.Rule))
			}
		}
		return found
	}
	for _, host := range all.Hosts {
		alone, err := m.Build(t.Context(), host.Name)
		if err != nil || toJSON(t, alone.Hosts) != toJSON(t, []builder.Host{host}) {
			t.Fatalf("host %s differs: %v", host.Name, err)
		}
		if got, want := findingsOf(all, host.Name), findingsOf(alone, host.Name); !slices.Equal(got, want) {
			t.Errorf("host %s got %v, and alone %v", host.Name, got, want)
		}
	}
}
