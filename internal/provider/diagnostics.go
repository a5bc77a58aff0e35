package provider

import (
	"fmt"
	"strings"

	fwdiag "github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/userdata/userdata/diag"
	"github.com/userdata/userdata/internal/rules"
)

// addDiagnostics reports errors and warnings on an attribute, or on the whole
// block if at is empty. Terraform has no place for notes.
func addDiagnostics(to *fwdiag.Diagnostics, at path.Path, list diag.List) {
	for _, d := range list {
		var found fwdiag.Diagnostic
		switch d.Severity {
		case diag.Error:
			found = fwdiag.NewErrorDiagnostic(describe(d))
		case diag.Warning:
			found = fwdiag.NewWarningDiagnostic(describe(d))
		case diag.Note:
			continue
		}
		if len(at.Steps()) > 0 {
			found = fwdiag.WithPath(at, found)
		}
		to.Append(found)
	}
}

// describe words a diagnostic without any of the input, because Terraform does
// not tell a provider which input is sensitive. Only the position and the rule's
// name are copied. The message, hint and path may hold values, so they serve at
// most to choose among texts of the rule catalog and the schema.
func describe(d diag.Diagnostic) (summary, detail string) {
	summary = "The input has a fault"
	place := d.File
	if d.Line > 0 {
		place += fmt.Sprintf(", line %d", d.Line)
	}
	if d.Column > 0 {
		place += fmt.Sprintf(", column %d", d.Column)
	}
	key := schemaKey(d.Path)
	if key.Path != "" {
		place += ", in " + key.Path
	}
	lines := []string{"At " + strings.TrimPrefix(place, ", ") + "."}
	if hint := schemaHint(d, key); hint != "" {
		lines = append(lines, hint)
	}
	if rule, ok := rules.Find(d.Rule); ok {
		summary = rule.Summary()
		if advice := strings.TrimLeft(strings.ReplaceAll(rule.Explanation, "\n", " ")[len(summary):], ". "); advice != "" {
			lines = append(lines, advice)
		}
	}
	return summary + " [" + d.Rule + "]", strings.Join(lines, "\n")
}
