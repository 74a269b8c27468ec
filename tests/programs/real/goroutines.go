package main

import (
	"fmt"
	"os/exec"
	"runtime"
)

func depth(n int) int {
	if n == 0 {
		return 0
	}
	return depth(n-1) + 1
}

func dereference(pointer *int) (result int) {
	defer func() { fmt.Println(recover()) }()
	return *pointer
}

func main() {
	// Only a signal can take the processor from this one, as each collection must.
	go func() {
		for {
		}
	}()
	results := make(chan int)
	for i := 0; i < 200; i++ {
		go func(i int) { results <- depth(i*500) + len(make([]byte, i<<10)) }(i)
	}
	sum := 0
	for i := 0; i < 200; i++ {
		sum += <-results
		if i%20 == 0 {
			runtime.GC()
		}
	}
	dereference(nil)
	output, err := exec.Command("echo", "child").Output()
	fmt.Println(sum, string(output), err)
}
