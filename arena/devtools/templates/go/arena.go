// Speaks arena's protocol. There is no need to change it.
package main

import (
	"encoding/json"
	"math/rand"
	"os"
	"strings"
)

type Card string

// Rank is 2 to 14: jack 11, queen 12, king 13, ace 14.
func (card Card) Rank() int { return strings.IndexByte("23456789TJQKA", card[0]) + 2 }

// Suit is 'C', 'D', 'H' or 'S'.
func (card Card) Suit() byte { return card[1] }

// Seeded afresh for each game.
var rng = rand.New(rand.NewSource(0))

type Trick struct {
	Leader, Winner int
	Cards          []Card // in the order played
}

// View is what a seat knows. A pass has only Seat, Deal, Hand and Totals.
type View struct {
	Seat, Deal, Leader                   int
	HeartsBroken                         bool `json:"hearts_broken"`
	Hand, Legal, Trick, Passed, Received []Card
	Tricks                               []Trick // the finished ones
	Points, Totals                       []int   // by seat: in this deal, and before it
}

func run(play func(*View) Card, pass func(*View) []Card) {
	requests, replies := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	os.Stdout = os.Stderr
	for requests.More() {
		var message struct {
			View
			Type string
			ID   *int
			Seed int64
		}
		// A later message may use a field's name for another type, which Decode passes over.
		if requests.Decode(&message); message.Type == "" {
			return
		}
		reply := map[string]any{"id": message.ID}
		switch message.Type {
		case "game_start":
			rng.Seed(message.Seed)
		case "play":
			reply["card"] = play(&message.View)
		case "pass":
			reply["cards"] = pass(&message.View)
		}
		if message.ID != nil {
			replies.Encode(reply)
		}
	}
}
