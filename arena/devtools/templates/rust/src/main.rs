//! A Hearts bot. It plays legally as it is; make `play` better. Log with `eprintln!`.

mod arena;
use arena::{Card, View};

/// IMPROVE THIS. Return one card of `view.legal`. arena.rs lists what else is in the view.
fn play(view: &View) -> Card {
    *view.legal.iter().min_by_key(|card| card.rank).unwrap()
}

/// Return three cards of `view.hand`.
fn pass(view: &View) -> Vec<Card> {
    let mut hand = view.hand.clone();
    hand.sort_by_key(|card| card.rank);
    hand.split_off(hand.len() - 3)
}

fn main() {
    arena::run(play, pass);
}
