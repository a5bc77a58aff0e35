package builder

import (
	"encoding/base64"
	"slices"

	"github.com/userdata/userdata/internal/cloudinit/document"
	"github.com/userdata/userdata/internal/cloudinit/payload"
	"github.com/userdata/userdata/internal/lint"
	"github.com/userdata/userdata/internal/manifest"
	"github.com/userdata/userdata/internal/parallel"
	"github.com/userdata/userdata/internal/rules"
	"github.com/userdata/userdata/internal/source"
)

// An assembly is the work on one host.
type assembly struct {
	*assembler
	doc    *document.Document
	budget document.Budget
	// faults leave nothing to write, so they cannot be silenced. doubts are about what
	// would happen at boot, and count only under validation. cautions warn that the output
	// does not say what the manifest does, and count even without validation.
	faults, doubts, cautions source.Findings
}

// assemble returns no user-data if there is a fault. lane may be nil.
func (a *assembler) assemble(host *manifest.Host, lane *parallel.Lane) (*document.Document, []byte, source.Findings) {
	lane.Pause()
	steps := formats[a.format]
	work := assembly{assembler: a, doc: &document.Document{Incomplete: host.Incomplete, Parts: make([]document.Part, 0, len(host.Parts))}}
	for _, p := range host.Parts {
		if work.addPart(p); work.budget.Spent() {
			return work.doc, nil, work.faults
		}
	}
	lane.Pause()
	if a.layout == LayoutProxmox && !a.vendor {
		work.supplyHostname(host)
	}
	if steps.plan != nil {
		steps.plan(&work)
	}
	lane.Pause()
	userData := work.encode(steps)
	received := work.received(steps)
	lint.ExplainSyntax(work.faults)
	lint.ExplainSyntax(work.doubts)
	if a.validate {
		checked, judge := work.asChecked(received), a.in(lane)
		work.doubts.Add(judge.check(checked, userData, a.origin))
		work.doubts.Add(lint.CheckPlatform(layouts[a.layout].platform, userData, a.origin))
		if a.layout == LayoutFile {
			work.doubts.Add(a.checkAsSnippet(received, host.MetaData))
		}
		if host.NetworkConfig != nil {
			work.doubts.Add(lint.CheckNetwork(host.NetworkConfig, judge.lint))
		}
		work.faults.Add(a.ignorer.Filter(work.doubts))
	}
	work.faults.Add(a.ignorer.Filter(work.cautions))
	return received, userData, work.faults
}

// received takes the parts as cloud-init will, and as validation of the output
// would. They keep their places in the manifest.
func (a *assembly) received(steps formatSteps) *document.Document {
	doc, findings := document.Gather(a.doc.Parts)
	if a.doubts.Add(findings); findings.HasLimit() {
		return a.doc
	}
	doc.Incomplete, doc.Sources = doc.Incomplete || a.doc.Incomplete, a.doc.Sources
	if steps.plan != nil && !slices.ContainsFunc(a.doc.Parts, func(p document.Part) bool { return !p.Parsed && !payload.IsScript(p.Type) }) {
		doc.Merged = a.doc.Merged // The plan has seen every config.
		return doc
	}
	a.doubts.Add(slices.DeleteFunc(doc.Merge(), func(f source.Finding) bool {
		// A header that the plan added has no place of its own, and is not the user's to mend.
		return f.Rule == rules.MergeSetting && slices.ContainsFunc(a.doc.Parts, func(p document.Part) bool { return p.At == f.At })
	}))
	return doc
}

func (a *assembly) encode(steps formatSteps) []byte {
	if a.doc.Incomplete || a.faults.HasErrors() {
		return nil
	}
	data := steps.write(a)
	size := len(data)
	if a.gzip {
		data = steps.gzip(data)
	}
	if a.base64 {
		data = base64.StdEncoding.AppendEncode(nil, data)
	}
	if max(size, len(data)) > source.MaxSize {
		a.doubts.Errorf(a.origin, rules.Limit, "the user-data is larger than the limit of %d MiB", source.MaxSize>>20).Hintf("fetch large files at boot instead")
	}
	return data
}
