package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

// tuneCollector sets what the environment has not.
func tuneCollector() {
	// Left alone, the collector lets the heap of a large input double.
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(440 << 20)
	}
	if os.Getenv("GOGC") != "" {
		return
	}
	// The first collection waits for a heap of 28 MiB, so a short run has none.
	usual := debug.SetGCPercent(700)
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
	// Never touched, so never resident: it keeps the collector from running all
	// the time while the heap is small.
	ballast = make([]byte, 12<<20)
}

var ballast []byte //nolint:unused // Only its size matters.
