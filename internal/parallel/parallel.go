// Package parallel spreads independent work over all cores.
package parallel

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Each calls work for every index below n. It stops early, and returns the
// cause, when ctx ends or a call fails. A call's panic becomes the caller's.
func Each(ctx context.Context, n int, work func(i int) error) error {
	return onAllCores(ctx, n, func(q *queue) { q.serve(work) })
}

// A queue hands out each index once.
type queue struct {
	ctx      context.Context
	cancel   context.CancelCauseFunc
	n        int
	next     atomic.Int64
	panicked atomic.Pointer[string]
}

func onAllCores(ctx context.Context, n int, worker func(*queue)) error {
	q := &queue{n: n}
	q.ctx, q.cancel = context.WithCancelCause(ctx)
	defer q.cancel(nil)
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() { worker(q) })
	}
	workers.Wait()
	if cause := q.panicked.Load(); cause != nil {
		panic(*cause)
	}
	return context.Cause(q.ctx)
}

// serve calls work until the queue is empty or has failed.
func (q *queue) serve(work func(i int) error) {
	defer func() {
		if cause := recover(); cause != nil {
			q.panicked.CompareAndSwap(nil, new(fmt.Sprintf("%v\n\n%s", cause, debug.Stack())))
			q.cancel(nil)
		}
	}()
	for i := int(q.next.Add(1)) - 1; i < q.n && q.ctx.Err() == nil; i = int(q.next.Add(1)) - 1 {
		if err := work(i); err != nil {
			q.cancel(err)
		}
	}
}
