package cli

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

// A progressBar appears on a terminal once a build has taken a while.
type progressBar struct {
	mu    sync.Mutex
	w     io.Writer
	next  time.Time
	shown bool
}

func newProgressBar(w io.Writer) *progressBar {
	const patience = 400 * time.Millisecond
	return &progressBar{w: w, next: time.Now().Add(patience)}
}

func (b *progressBar) show(done, total int) {
	const width, interval = 30, 100 * time.Millisecond
	b.mu.Lock()
	defer b.mu.Unlock()
	if now := time.Now(); !now.Before(b.next) {
		b.next, b.shown = now.Add(interval), true
		fmt.Fprintf(b.w, "\r[%-*s] %d/%d hosts", width, strings.Repeat("=", width*done/total), done, total)
	}
}

func (b *progressBar) erase() {
	if b.shown {
		fmt.Fprint(b.w, "\r\x1b[K")
	}
}
