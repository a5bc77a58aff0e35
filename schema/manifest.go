package schema

import _ "embed" // for the manifest's schema

//go:embed manifest.json
var manifestSchema string

// Manifest returns the JSON Schema of a manifest, which gives editors completion.
func Manifest() []byte { return []byte(manifestSchema) }
