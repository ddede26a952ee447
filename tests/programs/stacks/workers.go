// Eight goroutines that block, grow their stacks, panic and are preempted, on several threads.
// The program prints the stack that the runtime sees in marker.
package main

import (
	"fmt"
	"runtime"
	"sync"
)

var once sync.Once

//go:noinline
func marker() {
	once.Do(func() {
		callers := make([]uintptr, 32)
		frames := runtime.CallersFrames(callers[:runtime.Callers(1, callers)])
		for more := true; more; {
			var frame runtime.Frame
			frame, more = frames.Next()
			fmt.Println(frame.Function)
		}
	})
}

//go:noinline
func descend(depth int) int {
	var room [64]int
	room[depth] = depth
	if depth == 0 {
		panic("bottom")
	}
	return descend(depth-1) + room[1]
}

//go:noinline
func attempt(depth int) {
	defer func() { _ = recover() }()
	descend(depth)
}

//go:noinline
func handle(jobs chan int) bool {
	job, isOpen := <-jobs
	if isOpen {
		attempt(job % 40)
		marker()
	}
	return isOpen
}

//go:noinline
func work(jobs chan int) {
	for handle(jobs) {
	}
}

// The program may end before this returns.
//
//go:noinline
func live(jobs chan int, group *sync.WaitGroup) {
	work(jobs)
	group.Done()
}

func main() {
	runtime.GOMAXPROCS(4)
	jobs, group := make(chan int), new(sync.WaitGroup)
	group.Add(8)
	for i := 0; i < 8; i++ {
		go live(jobs, group)
	}
	for job := 0; job < 1000; job++ {
		jobs <- job
		if job%200 == 0 {
			runtime.GC() // It shrinks the stacks of those that wait.
		}
	}
	close(jobs)
	group.Wait()
}
