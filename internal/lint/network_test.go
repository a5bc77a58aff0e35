package lint_test

import (
	"strings"
	"testing"

	"github.com/userdata/userdata/internal/lint"
	"github.com/userdata/userdata/internal/source"
	"github.com/userdata/userdata/internal/yamldoc"
)

func netTree(t *testing.T, text string) *yamldoc.Node {
	t.Helper()
	root, findings := yamldoc.Parse(source.File("network-config", text))
	if root == nil {
		t.Fatalf("%s: %v", text, findings)
	}
	return root
}

func TestIsNetworkConfig(t *testing.T) {
	const v2 = "{version: 2, ethernets: {eth0: {}}}"
	for want, texts := range map[bool][]string{
		true: {
			v2, "network: " + v2, "ethernets: {eth0: {}}", "config: [{type: physical}]", "config: disabled",
			"network: {config: disabled}", "{version: 2, ethernet: {}}", "{version: 2, network: {ethernets: {}}}",
		},
		false: {
			"text", "[]", "{}", "version: 1", "{version: 2, services: {}}", "{version: 1, network_config: " + v2 + "}",
			"{version: 1, network: " + v2 + "}", "autoinstall: {network: " + v2 + "}", "{hostname: a, network: " + v2 + "}",
		},
	} {
		for _, text := range texts {
			if got := lint.IsNetworkConfig(netTree(t, text)); got != want {
				t.Errorf("%s: got %v", text, got)
			}
		}
	}
}

func TestFleet(t *testing.T) {
	for config, want := range map[string]int{
		"ethernets: {eth0: {addresses: [10.0.0.5/24, '2001:db8::5/64']}}":                   2,
		"network: {ethernets: {eth0: {match: {macaddress: '52:54:00:ab:cd:01'}}}}":          1,
		"config: [{type: physical, name: a, subnets: [{type: static, address: 10.0.0.5}]}]": 1,
		"ethernets: {eth0: {addresses: [10.0.0.5/32]}}":                                     1,
		"ethernets: {eth0: {dhcp4: true, addresses: [10.0.0.5/32]}}":                        0,
		"ethernets: {eth0: {addresses: [169.254.0.5/16, 'fe80::5/64']}}":                    0,
		"ethernets: {lo: {addresses: [10.0.0.5/32]}}":                                       0,
		"dummy-devices: {any0: {addresses: [10.0.0.5/24]}}":                                 0,
		"bridges: {br0: {addresses: [10.0.0.1/24]}}":                                        0,
	} {
		var fleet lint.Fleet
		first, second := fleet.Add("web1", lint.Claims(netTree(t, config))), fleet.Add("web2", lint.Claims(netTree(t, config)))
		if len(first) != 0 || len(second) != want || want > 0 && !strings.Contains(second[0].Message, "web1") {
			t.Errorf("%s: got %v, then %v", config, first, second)
		}
	}
}
