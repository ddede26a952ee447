// Its cost lies in one line of a method.
package main

type counter struct{ total int }

//go:noinline
func (c *counter) add(rounds int) {
	for i := 0; i < rounds; i++ {
		c.total += i ^ c.total // hot
	}
}

func main() {
	new(counter).add(500000)
}
