package cli

import (
	"fmt"
	"os"
	"time"
)

// progress shows the stage of a boot on standard error: as one live line on a
// terminal, and otherwise as a line for each stage.
type progress struct {
	stages chan string
	done   chan struct{}
}

func startProgress(con console) progress {
	p := progress{make(chan string), make(chan struct{})}
	go p.show(con)
	return p
}

func (p progress) set(stage string) { p.stages <- stage }

func (p progress) stop() {
	close(p.stages)
	<-p.done
}

func (p progress) show(con console) {
	defer close(p.done)
	const eraseLine = "\r\x1b[K"
	var tick <-chan time.Time
	live := isTerminal(con.stderr) && os.Getenv("TERM") != "dumb"
	if live {
		tick = time.Tick(time.Second)
		defer fmt.Fprint(con.stderr, eraseLine)
	}
	start, stage := time.Now(), "starting QEMU"
	for {
		select {
		case <-tick:
		case next, ok := <-p.stages:
			if !ok {
				return
			}
			if next == stage {
				continue
			}
			stage = next
		}
		line := fmt.Sprintf("[%3.0fs] %s", time.Since(start).Seconds(), stage)
		if live {
			fmt.Fprint(con.stderr, eraseLine+line)
		} else {
			con.tell("%s", line)
		}
	}
}
