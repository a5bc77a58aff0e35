package parallel

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// arrange fixes the number of cores, and takes the clock out of a test.
func arrange(t *testing.T, cores int, small time.Duration) {
	oldCores, oldSmall := runtime.GOMAXPROCS(cores), smallTask
	smallTask = small
	t.Cleanup(func() {
		runtime.GOMAXPROCS(oldCores)
		smallTask = oldSmall
	})
}

func TestAbreastOrder(t *testing.T) {
	// Each task is a letter, with a digit for each stretch between its pauses.
	const oneByOne = "a0 a1 a2 b0 b1 c0 c1 d0 e0 e1 f0 g0"
	pauses := []int{2, 1, 1, 0, 1, 0, 0, 0}
	for name, c := range map[string]struct {
		tasks int
		small time.Duration
		want  string
	}{
		"in step":     {8, time.Hour, "a0 b0 a1 b1 a2 c0 d0 e0 c1 e1 f0 g0 h0"},
		"few tasks":   {7, time.Hour, oneByOne},
		"large tasks": {8, 0, oneByOne + " h0"},
	} {
		t.Run(name, func(t *testing.T) {
			arrange(t, 1, c.small)
			var got []string
			err := Abreast(t.Context(), c.tasks, func(i int, lane *Lane) error {
				for stretch := range pauses[i] + 1 {
					if stretch > 0 {
						lane.Pause()
					}
					got = append(got, fmt.Sprintf("%c%d", 'a'+i, stretch))
				}
				return nil
			})
			if err != nil || strings.Join(got, " ") != c.want {
				t.Errorf("got %v and %v, want %s", got, err, c.want)
			}
		})
	}
}

func TestAbreastRunsEachTaskOnce(t *testing.T) {
	arrange(t, 3, time.Hour)
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		n := random.IntN(400)
		pauses, runs := random.Perm(n), make([]int, n)
		err := Abreast(t.Context(), n, func(i int, lane *Lane) error {
			for range pauses[i] % 4 {
				lane.Pause()
			}
			runs[i]++
			return nil
		})
		if err != nil || !slices.Equal(runs, slices.Repeat([]int{1}, n)) {
			t.Fatalf("got %v and the counts %v", err, runs)
		}
	}
}

func TestAbreastEndsWhatItHasBegun(t *testing.T) {
	const tasks, faulty = 1000, 100
	failure := errors.New("it failed")
	for name, fail := range map[string]func(context.CancelCauseFunc) error{
		"error":  func(context.CancelCauseFunc) error { return failure },
		"cancel": func(cancel context.CancelCauseFunc) error { cancel(failure); return nil }, //nolint:unparam // It has the type of the others.
		"panic":  func(context.CancelCauseFunc) error { panic(failure) },
	} {
		t.Run(name, func(t *testing.T) {
			arrange(t, 1, time.Hour)
			ctx, cancel := context.WithCancelCause(t.Context())
			defer cancel(nil)
			var begun, ended atomic.Int64
			var err error
			defer func() {
				cause, _ := recover().(string)
				if name == "panic" && !strings.Contains(cause, "abreast_test.go") || name != "panic" && !errors.Is(err, failure) {
					t.Errorf("got the error %v and the panic %q", err, cause)
				}
				if begun.Load() != ended.Load() || begun.Load() == tasks {
					t.Errorf("%d tasks began and %d ended", begun.Load(), ended.Load())
				}
			}()
			err = Abreast(ctx, tasks, func(i int, lane *Lane) error {
				begun.Add(1)
				defer ended.Add(1)
				if lane.Pause(); i == faulty {
					return fail(cancel)
				}
				lane.Pause()
				return nil
			})
		})
	}
}
