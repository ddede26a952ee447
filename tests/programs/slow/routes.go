// Checks the paths of requests. The planted cause: the pattern is compiled for each.
package main

import (
	"fmt"
	"regexp"
)

//go:noinline
func isValid(path string) bool {
	pattern := regexp.MustCompile(`^/users/[0-9]+/(posts|likes)$`) // The cause.
	return pattern.MatchString(path)
}

func main() {
	valid := 0
	for i := 0; i < 150; i++ {
		if isValid(fmt.Sprintf("/users/%d/posts", i)) {
			valid++
		}
	}
	fmt.Println(valid)
}
