// Requests on goroutines, of which one misses a cache and waits, so that it may return on another thread.
package main

import (
	"sync"
	"time"
)

var sink int

//go:noinline
func fetch() {
	time.Sleep(200 * time.Millisecond)
	for i := 0; i < 200000; i++ {
		sink += i
	}
}

//go:noinline
func handle(request int) {
	if request == 117 { // the miss
		fetch()
	}
	sink++
}

func main() {
	var done sync.WaitGroup
	for first := 0; first < 200; first += 50 {
		done.Add(1)
		go func(first int) {
			for request := first; request < first+50; request++ {
				handle(request)
			}
			done.Done()
		}(first)
	}
	done.Wait()
}
