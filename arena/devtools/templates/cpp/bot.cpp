// A Hearts bot. It plays legally as it is; make `play` better.
// A card is text such as "QS", "TH" or "2C". What you write to std::cout goes to your log.
#include <algorithm>

#include "arena.hpp"

static bool lower(const Card &a, const Card &b) { return rank(a) < rank(b); }

// IMPROVE THIS. Return one card of view.legal. arena.hpp lists what else is in the view.
Card play(const View &view) {
    return *std::min_element(view.legal.begin(), view.legal.end(), lower);
}

// Return three cards of view.hand.
Cards pass(const View &view) {
    Cards hand = view.hand;
    std::stable_sort(hand.begin(), hand.end(), lower);
    return Cards(hand.end() - 3, hand.end());
}
