package rulelint

import _ "embed"

// Schema is the JSON Schema of rule, case and test files. A test holds it to the loader.
//
//go:embed policy.schema.json
var Schema string
