package suggest

import "testing"

func TestClosest(t *testing.T) {
	keys := []string{"path", "permissions", "write_files", "ssh_authorized_keys", "owner"}
	for name, want := range map[string]string{
		"Write-Files": "write_files", "paht": "path", "perms": "permissions",
		"authorized_keys": "ssh_authorized_keys", "colour": "", "": "",
	} {
		if got := Closest(name, keys); got != want {
			t.Errorf("Closest(%q) = %q, want %q", name, got, want)
		}
	}
}
