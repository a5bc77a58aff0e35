package builder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/userdata/userdata/diag"
	"github.com/userdata/userdata/internal/lint"
	"github.com/userdata/userdata/internal/manifest"
	"github.com/userdata/userdata/internal/parallel"
	"github.com/userdata/userdata/internal/report"
	"github.com/userdata/userdata/internal/rules"
	"github.com/userdata/userdata/internal/source"
	"github.com/userdata/userdata/internal/suggest"
	"github.com/userdata/userdata/internal/yamldoc"
)

// maxOutput bounds the bytes of all hosts, which are held until all have passed.
const maxOutput = 256 << 20

// Host is what one machine gets.
type Host struct {
	// Name is the host's key in for_each, else the manifest's name, else the
	// hostname in its config. It is empty if there is none of them.
	Name     string
	UserData []byte
	// MetaData and NetworkConfig are YAML, and nil if the manifest gives none. A
	// seed always has meta-data.
	MetaData, NetworkConfig []byte
	// Storage, VMID and Node are from the manifest's proxmox section, and may be empty.
	Storage, VMID, Node string
	// CIType is the type of drive that the VM needs in [LayoutProxmox], and empty if the
	// default will do. If the manifest makes it "configdrive2", MetaData is JSON.
	CIType string
	// BootChecks are the manifest's checks. They are no part of any file.
	BootChecks []BootCheck
}

// BootCheck is a shell command that must succeed in the host once it has booted.
type BootCheck struct {
	// Command may hold the value of a sensitive variable; see [Manifest.Mask].
	Command string
	At      diag.Position
}

// Result is the outcome of a build.
type Result struct {
	// Hosts is sorted by name. It is nil if any host has an error, and with AllowUnknown.
	Hosts []Host
	// Diagnostics has each fault once, however many hosts share it.
	Diagnostics diag.List
}

// Build evaluates, checks and encodes the hosts with the given keys, or all
// hosts if there are no keys. One that is no host's key may be a glob, such as "web*".
func (m *Manifest) Build(ctx context.Context, keys ...string) (Result, error) {
	keys, err := m.pick(keys)
	if err != nil {
		return Result{}, err
	}
	built := make([]builtHost, len(keys))
	var done, output atomic.Int64
	var stopped atomic.Bool
	err = parallel.Abreast(ctx, len(keys), func(i int, lane *parallel.Lane) error {
		if stopped.Load() {
			return nil
		}
		host := m.buildHost(ctx, keys[i], lane)
		// A limit takes long to reach, and other hosts are likely to reach it too.
		if output.Add(int64(len(host.UserData)+len(host.MetaData)+len(host.NetworkConfig))) > maxOutput || host.findings.HasLimit() {
			stopped.Store(true)
		}
		if built[i] = host; m.progress != nil {
			m.progress(int(done.Add(1)), len(keys))
		}
		return nil
	})
	if err != nil {
		return Result{}, err
	}
	if output.Load() > maxOutput {
		var findings source.Findings
		findings.Errorf(m.source.File.All(), rules.Limit, "the output of all hosts is larger than the limit of %d MiB", maxOutput>>20).
			Hintf("split the fleet, or build some hosts at a time")
		return Result{Diagnostics: report.Diagnostics(findings, m.secrets)}, nil
	}
	collector := report.Collector{Secrets: m.secrets}
	hosts := make([]Host, len(keys))
	var fleet lint.Fleet
	ids := vmids{}
	for i, key := range keys {
		hosts[i] = built[i].Host
		if collector.Add(key, built[i].findings); built[i].findings.HasLimit() {
			break
		}
		if m.Layout() == LayoutProxmox {
			collector.Add(key, m.assembler.ignorer.Filter(ids.add(key, built[i].vmid)))
		}
		if m.assembler.validate {
			collector.Add(key, m.assembler.ignorer.Filter(fleet.Add(key, built[i].addresses)))
		}
	}
	result := Result{Diagnostics: collector.Diagnostics()}
	if !result.Diagnostics.HasErrors() && !m.checkOnly {
		result.Hosts = hosts
	}
	return result, nil
}

// pick returns the wanted keys, sorted and each once.
func (m *Manifest) pick(keys []string) ([]string, error) {
	all := m.source.Keys
	if len(keys) == 0 {
		return all, nil
	}
	if !m.source.Fleet {
		return nil, errors.New("the manifest has no for_each, so there are no hosts to pick from")
	}
	var picked []string
	for _, key := range keys {
		matches, err := matching(key, all)
		if err != nil {
			return nil, errors.New(m.secrets.Mask(err.Error()))
		}
		picked = append(picked, matches...)
	}
	return slices.Compact(slices.Sorted(slices.Values(picked))), nil
}

// matching returns the one of the sorted keys that is spelt as pattern, or else all that it matches.
func matching(pattern string, keys []string) (matches []string, _ error) {
	if _, found := slices.BinarySearch(keys, pattern); found {
		return []string{pattern}, nil
	}
	if !strings.ContainsAny(pattern, "*?[{") {
		if meant := suggest.Closest(pattern, keys); meant != "" {
			return nil, fmt.Errorf("for_each has no host %q; did you mean %q?", pattern, meant)
		}
		return nil, fmt.Errorf("for_each has no host %q", pattern)
	}
	if !doublestar.ValidatePattern(pattern) {
		return nil, fmt.Errorf("for_each has no host %q, and that is no glob: a bracket is empty or not closed", pattern)
	}
	for _, key := range keys {
		if doublestar.MatchUnvalidated(pattern, key) {
			matches = append(matches, key)
		}
	}
	if matches == nil {
		return nil, fmt.Errorf("for_each has no host that matches %q", pattern)
	}
	return matches, nil
}

type builtHost struct {
	Host
	findings source.Findings
	// addresses and vmid are kept to compare hosts with one another.
	addresses []lint.Claim
	vmid      manifest.Setting
}

func (m *Manifest) buildHost(ctx context.Context, key string, lane *parallel.Lane) builtHost {
	evaluated, findings := m.source.Host(ctx, key)
	findings = m.assembler.ignorer.FilterWarnings(findings)
	if evaluated == nil {
		return builtHost{findings: findings}
	}
	a, faults := m.targets.assembler(ctx, m.assembler, evaluated)
	if !findings.Add(faults) {
		return builtHost{findings: findings}
	}
	doc, userData, more := a.assemble(evaluated, lane)
	if evaluated.Guessed {
		// Two places that clash may lie in branches that exclude one another.
		more = slices.DeleteFunc(more, func(f source.Finding) bool { return f.Rule == rules.DuplicateKey || len(f.Related) > 0 })
	}
	traced := len(findings)
	findings.Add(more)
	host := Host{
		Name:          cmp.Or(evaluated.Name.Value, doc.Merged.Config.Get("hostname").Str()),
		UserData:      userData,
		Storage:       evaluated.Proxmox.Storage.Value,
		VMID:          evaluated.Proxmox.VMID.Value,
		Node:          evaluated.Proxmox.Node.Value,
		NetworkConfig: a.emitOptional(evaluated.NetworkConfig),
	}
	for _, check := range evaluated.Checks {
		host.BootChecks = append(host.BootChecks, BootCheck{check.Value, check.At.Position()})
	}
	meta := a.metaData(host.Name, evaluated, doc)
	host.MetaData = a.emitOptional(meta)
	if m.Layout() == LayoutProxmox {
		findings.Add(a.chooseDrive(&host, evaluated.Proxmox.CIType.Value, meta))
		findings.Add(a.checkSnippets(host, evaluated, doc))
	}
	evaluated.Trace(findings[traced:])
	for i, f := range findings {
		findings[i].At = f.At.Resolve() // Lets go of the host's rendered text.
	}
	vmid := evaluated.Proxmox.VMID
	vmid.At = vmid.At.Resolve()
	return builtHost{host, findings, lint.Claims(evaluated.NetworkConfig), vmid}
}

func (a *assembler) emitOptional(n *yamldoc.Node) []byte {
	if n == nil {
		return nil
	}
	return []byte(yamldoc.Emit(a.shipped(n)))
}
