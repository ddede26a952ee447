// Two goroutines that hand a token back and forth on one thread.
package main

import "runtime"

var sink int

//go:noinline
func marker() { sink++ }

//go:noinline
func receive(tokens chan int) {
	<-tokens
	marker()
	sink++
}

//go:noinline
func consume(tokens chan int, done chan bool) {
	for round := 0; round < 1000; round++ {
		receive(tokens)
	}
	done <- true
}

func main() {
	runtime.GOMAXPROCS(1)
	tokens, done := make(chan int), make(chan bool)
	go consume(tokens, done)
	for round := 0; round < 1000; round++ {
		tokens <- round
	}
	<-done
}
