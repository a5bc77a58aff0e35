package schema_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/userdata/userdata/schema"
)

func TestExplain(t *testing.T) {
	for path, want := range map[string]string{
		"write_files.0.defer":    "write_files.defer: a boolean",
		"write_files[].path":     "write_files.path: a string [] true",
		"write_files":            "a list of maps",
		"defer":                  "write_files.defer:",
		"power_state.mode":       "[reboot poweroff halt] true",
		"growpart.mode":          `"off"`,
		"write_files.source.uri": "since 24.3",
		"apt_update":             "deprecated 22.2 for package_update",
		"yum_repos.epel.baseurl": "yum_repos.NAME.baseurl: a string [] false",
		"yum_repos.baseurl":      "yum_repos.NAME.baseurl:",
		"lock_passwd":            "user.lock_passwd or users.lock_passwd",
		"users.lock_paswd":       `did you mean "users.lock_passwd"?`,
		"write_file.defer":       `did you mean "write_files.defer"?`,
		"permissionz":            `did you mean "write_files.permissions"?`,
		"hostname.qqqq":          `unknown key "hostname.qqqq"`,
	} {
		k, err := schema.CloudConfig().Explain(path)
		got := fmt.Sprintf("%s: %s %v %v since %s deprecated %s for %s; %v", k.Path, k.Type, k.Values, k.Required, k.Since, k.Deprecated, k.Instead, err)
		if !strings.Contains(got, want) {
			t.Errorf("%s gave %s\nwant %s", path, got, want)
		}
	}
}

// eachKey visits every key under path.
func eachKey(t *testing.T, s *schema.Schema, path string, visit func(schema.Key)) {
	t.Helper()
	key, err := s.Explain(path)
	if err != nil || key.Path != path {
		t.Fatalf("%s gave %s, %v", path, key.Path, err)
	}
	for _, child := range key.Keys {
		visit(child)
		eachKey(t, s, child.Path, visit)
	}
}

func TestExplainReachesEveryKeyItLists(t *testing.T) {
	n := 0
	eachKey(t, schema.CloudConfig(), "", func(k schema.Key) {
		n++
		if k.Type == "" || k.Description == "" && !strings.HasSuffix(k.Path, ".NAME") || k.Keys != nil {
			t.Errorf("got %+v", k)
		}
	})
	if n < 500 {
		t.Errorf("found only %d keys", n)
	}
}
