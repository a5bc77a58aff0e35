package lint

import (
	"github.com/userdata/userdata/internal/source"
	"github.com/userdata/userdata/internal/yamldoc"
)

// Fleet finds what two hosts must not share. The zero value is ready to use.
// It is not safe for concurrent use.
type Fleet struct {
	// owners gives the first host that has an IP or MAC address.
	owners map[string]string
}

// Add returns what a host's network-config shares with a host added before.
func (f *Fleet) Add(host string, config *yamldoc.Node) source.Findings {
	config = netUnwrap(config)
	if netDisabled(config) {
		return nil
	}
	if f.owners == nil {
		f.owners = map[string]string{}
	}
	var findings source.Findings
	reported := map[string]bool{}
	claim := func(what string, at source.Span) {
		switch owner, taken := f.owners[what]; {
		case !taken:
			f.owners[what] = host
		case owner != host && !reported[what]:
			reported[what] = true
			findings.Errorf(at, "network-duplicate", "the %s also belongs to the host %q", what, owner).Hintf("give each host its own")
		}
	}
	for _, d := range netDevices(config, netShape(config)) {
		if d.isLocal() {
			continue
		}
		for _, value := range []*yamldoc.Node{d.ownMAC, d.setMAC} {
			if mac := netMAC(value); mac != "" {
				claim("MAC address "+mac, value.At)
			}
		}
		for _, cidr := range d.addresses {
			p, sized, fault := netParse(cidr)
			if fault == nil && p.Addr().IsGlobalUnicast() && (!sized || !p.IsSingleIP() || !d.hasSubnet(p.Addr().Is4())) {
				claim("address "+p.Addr().String(), cidr.text.At)
			}
		}
	}
	return findings
}

// hasSubnet reports whether the device is in a subnet of a family. A /32 or /128
// beside one is an anycast or floating address.
func (d netDevice) hasSubnet(ipv4 bool) bool {
	for _, cidr := range d.addresses {
		if p, _, fault := netParse(cidr); fault == nil && p.Addr().Is4() == ipv4 && !p.IsSingleIP() {
			return true
		}
	}
	return ipv4 && d.dhcp4 || !ipv4 && d.dhcp6
}
