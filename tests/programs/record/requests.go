// Requests on goroutines, whose stacks grow, and which wait and move between threads in mid-call.
package main

import (
	"runtime"
	"sync"
)

//go:noinline
func deep(depth int) int {
	var room [64]int
	room[depth%64] = depth
	if depth == 0 {
		return 0
	}
	return deep(depth-1) + room[0]
}

//go:noinline
func finish(request int) int { return -request }

//go:noinline
func handle(request int) int {
	deep(request % 40)
	runtime.Gosched()
	return finish(request)
}

//go:noinline
func outside() { deep(10) }

//go:noinline
func serve(first int, done *sync.WaitGroup) {
	for request := first; request < first+50; request++ {
		outside()
		handle(request)
	}
	done.Done()
}

func main() {
	var done sync.WaitGroup
	for first := 0; first < 200; first += 50 {
		done.Add(1)
		go serve(first, &done)
	}
	done.Wait()
}
