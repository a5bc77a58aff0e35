package schema_test

import (
	"encoding/json"
	"fmt"
	"log"
	"strings"

	"github.com/userdata/userdata/schema"
)

func ExampleCloudConfig() {
	config := map[string]any{
		"write_files": []any{
			map[string]any{"path": "/etc/motd", "perms": "0644"},
		},
	}
	for _, p := range schema.CloudConfig().Check(config) {
		fmt.Printf("%s: %s [%s]\n%s\n", p.Severity, p.Message, p.Rule, p.Hint)
	}
	// Output:
	// error: unknown key "perms" in write_files.0 [schema-unknown-key]
	// did you mean "permissions"?
}

// Without UseNumber, 1000 would arrive as a float64, which is no integer.
func ExampleSchema_Check() {
	decoder := json.NewDecoder(strings.NewReader(`{"users": [{"name": "ada", "uid": 1000, "ssh_pwauth": true}]}`))
	decoder.UseNumber()
	var config any
	if err := decoder.Decode(&config); err != nil {
		log.Fatal(err)
	}
	for _, p := range schema.CloudConfig().Check(config) {
		fmt.Println(p.Path, p.Hint)
	}
	// Output:
	// [users 0 ssh_pwauth] it belongs at the top level
}

func ExampleCompile() {
	s, err := schema.Compile("site.json", []byte(`{"properties": {"hostname": {"type": "string"}}}`))
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range s.Check(map[string]any{"hostname": 7}) {
		fmt.Printf("%s; %s\n", p.Message, p.Hint)
	}
	// Output:
	// hostname is an integer, not a string; put it in quotes
}
