package main

type heap struct{ size int }

//go:noinline
func (h *heap) grow() { h.size++ }

//go:noinline
func (h *heap) growTwice() { h.size += 2 }

func main() {
	h := &heap{}
	h.grow()
	h.growTwice()
}
