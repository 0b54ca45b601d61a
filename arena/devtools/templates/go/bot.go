// A Hearts bot. It plays legally as it is; make play better.
// A card is text such as "QS", "TH" or "2C". What you print goes to your log.
package main

import "sort"

// IMPROVE THIS. Return one card of view.Legal. arena.go lists what else is in the view.
func play(view *View) Card {
	return lowToHigh(view.Legal)[0]
}

// Return three cards of view.Hand.
func pass(view *View) []Card {
	return lowToHigh(view.Hand)[len(view.Hand)-3:]
}

func lowToHigh(cards []Card) []Card {
	sorted := append([]Card{}, cards...)
	sort.SliceStable(sorted, func(a, b int) bool { return sorted[a].Rank() < sorted[b].Rank() })
	return sorted
}

func main() {
	run(play, pass)
}
