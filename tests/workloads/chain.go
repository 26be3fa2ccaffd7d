// main > outer > wrapper (inlined) > leaf
package main

//go:noinline
func leaf() (state int) {
	for step := 0; step < 200000000; step++ {
		state = state*31 + step
	}
	return
}

func wrapper() int { return leaf() / 3 }

//go:noinline
func outer() int { return wrapper() + 1 }

func main() { println(outer()) }
