package guard

import (
	"go/build"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/userdata/userdata/internal/testenv"
)

const module = "github.com/userdata/userdata/"

// confined gives the only packages that may import a library.
var confined = map[string][]string{
	"github.com/santhosh-tekuri/jsonschema": {"schema"},
	"github.com/hashicorp/hcl":              {"template", "template/funcs"},
	"github.com/zclconf/":                   {"template", "template/funcs"},
	"github.com/hashicorp/terraform-":       {"provider", "cmd/terraform-provider-userdata"},
	"github.com/spf13/pflag":                {"cli"},
	"mvdan.cc/sh":                           {"lint"},
	"gopkg.in/yaml.v3":                      {"yamldoc", "template/funcs"},
	module + "internal/provider":            {"cmd/terraform-provider-userdata"},
	module + "internal/testenv":             {},
}

// rows gives the row of each package in the table of docs/architecture.md.
func rows(t *testing.T) map[string]int {
	found := map[string]int{}
	for i, row := range regexp.MustCompile("(?m)^\\| (`.*?`) \\|").FindAllStringSubmatch(testenv.ReadFile(t, testenv.Root("docs", "architecture.md")), -1) {
		for name := range strings.SplitSeq(strings.ReplaceAll(row[1], "`", ""), ", ") {
			found[name] = i
		}
	}
	return found
}

func TestImportsPointDown(t *testing.T) {
	row, seen := rows(t), 0
	short := func(path string) string { return strings.TrimPrefix(strings.TrimPrefix(path, module), "internal/") }
	err := fs.WalkDir(os.DirFS(testenv.Root()), ".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		pkg, _ := build.ImportDir(testenv.Root(dir), 0) // A folder without Go imports nothing.
		name := short(dir)
		if _, listed := row[name]; listed {
			seen++
		} else if len(pkg.Imports) > 0 && name != "testenv" && !strings.Contains(dir, "testdata") {
			t.Errorf("docs/architecture.md does not list %s", dir)
		}
		for _, path := range pkg.Imports {
			if strings.HasPrefix(path, module) && row[short(path)] <= row[name] {
				t.Errorf("%s imports %s, which is not below it", name, short(path))
			}
			for library, users := range confined {
				if strings.HasPrefix(path, library) && !slices.Contains(users, name) {
					t.Errorf("%s imports %s, which is only for %v", name, path, users)
				}
			}
		}
		return nil
	})
	if err != nil || seen != len(row) || seen == 0 {
		t.Errorf("found %d of the %d packages in the table (%v)", seen, len(row), err)
	}
}
