package report

import (
	"encoding/json"
	"io"

	"github.com/userdata/userdata/diag"
)

// writeJSONReport prints {"diagnostics": [...]}. The list is never null.
func writeJSONReport(w io.Writer, list diag.List) error {
	return WriteJSON(w, struct {
		Diagnostics diag.List `json:"diagnostics"`
	}{append(diag.List{}, list...)})
}

// WriteJSON prints a value as every JSON output of the command is printed.
func WriteJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
