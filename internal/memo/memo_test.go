package memo

import (
	"fmt"
	"strings"
	"testing"
)

func TestTable(t *testing.T) {
	var table Table[int]
	calls := 0
	get := func(key string) int { return table.Get(key, func() int { calls++; return len(key) }) }
	long := strings.Repeat("x", Longest+1)
	if get("ab")+get("ab")+get(long)+get(long) != 4+2*len(long) || calls != 3 {
		t.Errorf("%d calls, want one for the short key and two for the long", calls)
	}
	for i := range capacity {
		get(fmt.Sprint("key ", i))
	}
	if len(table.values) > capacity/len("key 0") {
		t.Errorf("the table has grown to %d keys", len(table.values))
	}
}
