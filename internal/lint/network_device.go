package lint

import (
	"slices"
	"strings"

	"github.com/userdata/userdata/internal/yamldoc"
)

var netV1Devices = []string{"physical", "bond", "bridge", "vlan", "infiniband", "loopback"}

// netDevice is an interface of either version. Any node may be nil or mistyped.
type netDevice struct {
	// kind is the type in version 1 and the section in version 2.
	kind       string
	name, body *yamldoc.Node
	// ownMAC identifies a card. setMAC is assigned, and often copies a card's.
	ownMAC, setMAC *yamldoc.Node
	members        []*yamldoc.Node
	link, vlanID   *yamldoc.Node
	addresses      []netCIDR
	routes         []netRoute
	servers        []*yamldoc.Node
	dhcp4, dhcp6   bool
}

// netCIDR is an address and, in version 1, the map that may hold its netmask.
type netCIDR struct{ text, holder *yamldoc.Node }

// netRoute is a route, or a default gateway if it has no destination.
type netRoute struct {
	to  netCIDR
	via *yamldoc.Node
	// body is the route's map in version 2.
	body *yamldoc.Node
	// family is 4 or 6 if the key or the subnet demands one.
	family int
	onLink bool
}

func netDevices(config *yamldoc.Node, version int) []netDevice {
	var devices []netDevice
	if version == 1 {
		for _, entry := range config.Get("config").List() {
			devices = append(devices, netV1Device(entry))
		}
		return devices
	}
	for _, section := range config.Map() {
		for _, p := range section.Value.Map() {
			if slices.Contains(netSections, section.Key.Str()) && p.Key.Text != "renderer" {
				devices = append(devices, netV2Device(section.Key.Text, p))
			}
		}
	}
	return devices
}

// netV1Device reads an entry. A route or name server is a device without a name.
func netV1Device(entry *yamldoc.Node) netDevice {
	d := netDevice{
		kind: entry.Get("type").Str(), name: entry.Get("name"), body: entry,
		members: slices.Concat(entry.Get("bond_interfaces").List(), entry.Get("bridge_interfaces").List()),
		link:    entry.Get("vlan_link"), vlanID: entry.Get("vlan_id"), setMAC: entry.Get("mac_address"),
	}
	switch d.kind {
	case "physical", "infiniband":
		d.ownMAC, d.setMAC = d.setMAC, nil
	case "nameserver":
		d.servers, d.link = entry.Get("address").List(), entry.Get("interface")
		if one := entry.Get("address"); one.IsScalar() {
			d.servers = []*yamldoc.Node{one}
		}
	case "route":
		d.routes = []netRoute{netV1Route(entry)}
	}
	for _, subnet := range entry.Get("subnets").List() {
		family := 0
		switch kind := subnet.Get("type").Str(); {
		case kind == "static" || kind == "static6":
			d.addresses = append(d.addresses, netCIDR{subnet.Get("address"), subnet})
			if prefix, _, fault := netParse(netCIDR{subnet.Get("address"), subnet}); fault == nil {
				family = netFamily(prefix.Addr())
			}
		case strings.Contains(kind, "6"):
			d.dhcp6 = true
		case strings.HasPrefix(kind, "dhcp"):
			d.dhcp4 = true
		}
		d.routes = append(d.routes, netRoute{via: subnet.Get("gateway"), family: family})
		for _, route := range subnet.Get("routes").List() {
			d.routes = append(d.routes, netV1Route(route))
		}
		servers := subnet.Get("dns_nameservers")
		d.servers = append(d.servers, servers.List()...)
		for word := range strings.FieldsSeq(servers.Str()) {
			d.servers = append(d.servers, yamldoc.NewString(word, servers.At))
		}
	}
	return d
}

func netV1Route(route *yamldoc.Node) netRoute {
	to := route.Get("destination")
	if to == nil {
		to = route.Get("network")
	}
	return netRoute{to: netCIDR{to, route}, via: route.Get("gateway")}
}

func netV2Device(section string, p yamldoc.Pair) netDevice {
	body := p.Value
	d := netDevice{
		kind: section, name: p.Key, body: body,
		ownMAC: body.Get("match", "macaddress"), setMAC: body.Get("macaddress"),
		members: body.Get("interfaces").List(), link: body.Get("link"),
		servers: body.Get("nameservers", "addresses").List(),
		dhcp4:   netIsOn(body.Get("dhcp4")), dhcp6: netIsOn(body.Get("dhcp6")),
		routes: []netRoute{{via: body.Get("gateway4"), family: 4}, {via: body.Get("gateway6"), family: 6}},
	}
	if section == "vlans" {
		d.vlanID = body.Get("id")
	}
	for _, item := range body.Get("addresses").List() {
		if len(item.Pairs) > 0 { // an address with options
			item = item.Pairs[0].Key
		}
		d.addresses = append(d.addresses, netCIDR{text: item})
	}
	for _, route := range body.Get("routes").List() {
		d.routes = append(d.routes, netRoute{to: netCIDR{text: route.Get("to")}, via: route.Get("via"), body: route, onLink: netIsOn(route.Get("on-link"))})
	}
	return d
}

func netIsOn(flag *yamldoc.Node) bool {
	return flag.IsScalar() && slices.Contains([]string{"true", "yes", "on", "y"}, strings.ToLower(flag.Text))
}

// isLocal reports whether the device's addresses stay inside the host, or are
// meant to be on many hosts.
func (d netDevice) isLocal() bool {
	name := d.name.Str()
	return d.kind == "loopback" || d.kind == "dummy-devices" || d.kind == "virtual-ethernets" ||
		name == "lo" || d.body.Get("match", "name").Str() == "lo" || strings.HasPrefix(name, "dummy") ||
		strings.HasPrefix(d.kind, "bridge") && len(d.members) == 0
}
