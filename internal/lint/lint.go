// Package lint checks user-data: against the schema, and by rules for what the
// schema cannot see. Each file holds one topic.
package lint

import (
	"github.com/userdata/userdata/internal/document"
	"github.com/userdata/userdata/internal/source"
	"github.com/userdata/userdata/internal/yamldoc"
	"github.com/userdata/userdata/schema"
)

// Options say what the user-data is checked against.
type Options struct {
	Schema *schema.Schema
	// Built marks user-data from a manifest, which promises that scripts run
	// before runcmd.
	Built bool
}

// checker holds one run over one document.
type checker struct {
	source.Findings
	Options
	doc *document.Document
	// config is what cloud-init ends up with. It is nil if there is none.
	config *yamldoc.Node
}

// Check returns what is wrong with a document, beyond what reading and merging
// it has reported.
func Check(doc *document.Document, opts Options) source.Findings {
	c := &checker{Options: opts, doc: doc, config: doc.Merged.Config}
	c.checkParts()
	c.checkScriptNames()
	c.checkSchema()
	return c.Findings
}
