package parallel

import (
	"context"
	"iter"
	"runtime"
	"slices"
	"time"
)

// Abreast is [Each] for small tasks that go through more code than a processor's cache
// holds. A core takes several tasks, and brings all of them to their next [Lane.Pause]
// before any goes on, so that each stretch of code is loaded once for all.
func Abreast(ctx context.Context, n int, work func(i int, lane *Lane) error) error {
	// With fewer rounds, one core might be left with the work of several.
	const widest, fewestRounds = 16, 4
	width := min(widest, n/(fewestRounds*runtime.GOMAXPROCS(0)))
	if width < 2 {
		return Each(ctx, n, func(i int) error { return work(i, nil) })
	}
	return onAllCores(ctx, n, func(q *queue) {
		lanes := make([]*Lane, width)
		for i := range lanes {
			lanes[i] = newLane(q, work)
		}
		runInRounds(lanes)
	})
}

// A Lane runs one task after another, in turn with the other lanes of its core.
// Only the goroutine of the task may use it.
type Lane struct {
	// resume runs the lane until it yields, and reports whether that was at the end of a task.
	resume func() (taskDone, alive bool)
	yield  func(taskDone bool) bool
	// begun is when the present task began, put off by the time for which it has paused.
	begun time.Time
	// hasPaused is set once the present task has.
	hasPaused bool
}

func newLane(q *queue, work func(i int, lane *Lane) error) *Lane {
	l := new(Lane)
	l.resume, _ = iter.Pull(func(yield func(bool) bool) { // It is always run to its end.
		l.yield = yield
		q.serve(func(i int) error {
			l.begun, l.hasPaused = time.Now(), false
			err := work(i, l)
			if l.hasPaused && err == nil {
				yield(true)
			}
			return err
		})
	})
	return l
}

// runInRounds starts no task until all have ended, which keeps the lanes in step.
func runInRounds(lanes []*Lane) {
	for len(lanes) > 0 {
		busy := lanes
		for lanes = nil; len(busy) > 0; {
			busy = slices.DeleteFunc(busy, func(l *Lane) bool {
				taskDone, alive := l.resume()
				if taskDone {
					lanes = append(lanes, l)
				}
				return taskDone || !alive
			})
		}
	}
}

// smallTask is the running time after which a task pauses no more. A large one gains
// nothing by it, and its memory should not be held beside that of others. Only tests change it.
var smallTask = 3 * time.Millisecond

// Pause lets the other tasks of the core catch up. The caller must hold no lock, nor be
// computing a value, that they may wait for. On a nil lane it does nothing.
func (l *Lane) Pause() {
	if l == nil {
		return
	}
	if ran := time.Since(l.begun); ran < smallTask {
		l.hasPaused = true
		l.yield(false)
		l.begun = time.Now().Add(-ran)
	}
}
