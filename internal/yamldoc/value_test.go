package yamldoc

import "testing"

func TestRetyping(t *testing.T) {
	for _, c := range []struct {
		retype     func(*Node) *Node
		text, want string
	}{
		{AsData, "[true, null, 12, -1.5, {a: }, !!int 010]", `[true,null,12,-1.5,{"a":null},8]`},
		{AsData, "[no, True, ~, 0644, 1.10, 1.0, +1, 22:22, 2024-01-02]", `["no","True","~","0644","1.10","1.0","+1","22:22","2024-01-02"]`},
		{AsData, "{22: a, no: b}", `{"22":"a","no":"b"}`},
		{AsIntended, "[22:22, {1:30: 1:30.5}, no, 0644]", `["22:22",{"1:30":"1:30.5"},false,420]`},
		{AsIntended, "[permissions: 0644, permissions: 644, permissions: 0x1F]", `[{"permissions":"0644"},{"permissions":644},{"permissions":31}]`},
	} {
		n := mustParse(t, c.text)
		changed := c.retype(n)
		if got := asJSON(t, changed); got != c.want {
			t.Errorf("%s: got %s, want %s", c.text, got, c.want)
		}
		if c.retype(changed) != changed || !Equal(n, mustParse(t, c.text)) {
			t.Errorf("%s: a tree was copied needlessly, or changed in place", c.text)
		}
	}
}

func TestNumbers(t *testing.T) {
	items := mustParse(t, "[0644, 99999999999999999999, '1']").Items
	if value, ok := items[0].Int(); value != 420 || !ok {
		t.Errorf("0644 is %d, %v", value, ok)
	}
	if value, ok := items[1].Float(); value != 1e20 || !ok {
		t.Errorf("a long integer is %g, %v", value, ok)
	}
	for _, n := range []*Node{items[1], items[2], nil} {
		if _, ok := n.Int(); ok {
			t.Errorf("%v is an int64", n)
		}
	}
}

func TestLookup(t *testing.T) {
	n := mustParse(t, "a:\n  - x\n  - 22: z\n")
	if p := n.Lookup([]string{"a", "1", "!int 22", "more"}); p.Key.Text != "22" || p.Value.Text != "z" {
		t.Errorf("got %v", p)
	}
	if p := n.Lookup([]string{"a", "0"}); p.Key != nil || p.Value.Text != "x" {
		t.Errorf("got %v", p)
	}
	if p := n.Lookup([]string{"a", "2", "0"}); p != n.Pair("a") {
		t.Errorf("got %v", p)
	}
}

func TestEqual(t *testing.T) {
	for text, want := range map[string]bool{
		"[{a: yes, b: 0x10}, {b: 16, 'a': true}]": true, "[.nan, .NaN]": true, "[~, null]": true,
		"[2024-01-02 01:00:00 +1, 2024-01-02T00:00:00Z]": true,
		"[1, 1.0]": false, "[1, '1']": false, "[[a, b], [b, a]]": false, "[{a: ~}, {b: ~}]": false, "[{1: a}, {true: a}]": false,
	} {
		if both := mustParse(t, text).Items; Equal(both[0], both[1]) != want {
			t.Errorf("%s: want %v", text, want)
		}
	}
}
