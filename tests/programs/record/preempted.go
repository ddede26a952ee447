// A loop with no calls, which only a signal can stop for the collector, and a fault that is recovered.
package main

import (
	"fmt"
	"runtime"
	"sync/atomic"
)

func main() {
	var state int32
	go func() {
		for atomic.StoreInt32(&state, 1); atomic.LoadInt32(&state) == 1; {
		}
	}()
	for atomic.LoadInt32(&state) == 0 {
		runtime.Gosched()
	}
	runtime.GC()
	defer func() {
		if recover() != nil {
			fmt.Println("recovered")
		}
	}()
	var missing *int
	*missing = 1
}
