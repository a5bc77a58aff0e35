package cli

import (
	"strings"
	"testing"
	"time"
)

func TestProgressBar(t *testing.T) {
	var out strings.Builder
	bar := &progressBar{w: &out, next: time.Now().Add(time.Hour)}
	bar.show(1, 10)
	if bar.erase(); out.Len() > 0 {
		t.Errorf("a short build printed %q", out.String())
	}
	bar.next = time.Time{}
	bar.show(5, 10)
	if bar.erase(); out.String() != "\r[===============               ] 5/10 hosts\r\x1b[K" {
		t.Errorf("got %q", out.String())
	}
}
