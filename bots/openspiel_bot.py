"""Seats one of OpenSpiel's bots, on a state rebuilt from this seat's view alone.

Needs the extra `openspiel`. To seat another of its bots, add it to `Bridge.make`.
"""

from typing import Any

from arena.sdk import DECK, Bot, PassView, PlayView, run

try:
    import pyspiel
except ImportError:
    raise SystemExit("This bot needs OpenSpiel: install hearts-arena[openspiel].") from None

OPTIONS: dict[str, Any] = {
    # ismcts; mcts, which takes one guess at the hidden cards for the truth; or random.
    "bot": "ismcts",
    "simulations": 1000,
    # How much the search explores. Rewards run from 0 to 26.
    "uct_c": 20,
}
ACTIONS = {card: 4 * (number % 13) + number // 13 for number, card in enumerate(DECK)}
CARDS = {action: card for card, action in ACTIONS.items()}
STEPS = {"hold": 0, "left": 1, "across": 2, "right": 3}


class Bridge(Bot):
    def setup(self) -> None:
        self.options = OPTIONS | self.options
        if self.options.keys() != OPTIONS.keys():
            raise SystemExit(f"bad option: I take {', '.join(OPTIONS)}")
        if self.options["bot"] not in ("ismcts", "mcts", "random"):
            raise SystemExit("bad option: bot must be ismcts, mcts or random")
        rules = self.rules
        self.game = pyspiel.load_game(
            "hearts",
            {
                "qs_breaks_hearts": rules.queen_breaks_hearts,
                "can_lead_hearts_instead_of_qs": not rules.queen_must_lead,
                "must_break_hearts": rules.must_break_hearts,
                "no_pts_on_first_trick": rules.first_trick_points != "any",
                "can_lead_any_club": rules.lead_any_club,
                "jd_bonus": rules.jack_of_diamonds < 0,
                "avoid_all_tricks_bonus": rules.no_tricks < 0,
            },
        )

    def make(self, seat: int) -> Any:
        seed, kind = self.rng.getrandbits(30), self.options["bot"]
        if kind == "random":
            return pyspiel.make_uniform_random_bot(seat, seed)
        evaluator = pyspiel.RandomRolloutEvaluator(1, seed)
        uct_c, simulations = self.options["uct_c"], self.options["simulations"]
        if kind == "mcts":
            return pyspiel.MCTSBot(
                self.game, evaluator, uct_c, simulations, 200, False, seed, False
            )
        most_visited = pyspiel.ISMCTSFinalPolicyType.MAX_VISIT_COUNT
        return pyspiel.ISMCTSBot(seed, evaluator, uct_c, simulations, -1, most_visited)

    def pass_cards(self, view: PassView) -> list[str]:
        # OpenSpiel's seats pass in turn, and its ISMCTS crashes if another has passed before it.
        # All seats are alike at the pass, so this one passes as seat 0.
        state = self.state(view, self.fill_hands([view.hand, [], [], []], [set()] * 4), [])
        chosen = []
        for _ in range(3):
            action = self.make(0).step(state)
            state.apply_action(action)
            chosen.append(CARDS[action])
        return chosen

    def play(self, view: PlayView) -> str:
        step, played = STEPS[view.direction], view.played
        known = [[card for by, card in played if by == seat] for seat in range(4)]
        known[view.seat] += view.hand
        known[(view.seat + step) % 4] += [card for card in view.passed if card in view.unseen]
        if not any("2C" in cards for cards in known):
            known[played[0][0]].append("2C")
        held = self.fill_hands(known, view.voids)
        # Any three of a seat's cards will do as those that it received unseen.
        passes = [held[(seat + step) % 4][: 3 if step else 0] for seat in range(4)]
        passes[view.seat], passes[view.seat - step] = view.passed, view.received
        dealt = [
            [card for card in held[seat] if card not in passes[seat - step]] + passes[seat]
            for seat in range(4)
        ]
        state = self.state(view, dealt, passes)
        for _, card in played:
            state.apply_action(ACTIONS[card])
        card = CARDS[self.make(view.seat).step(state)]
        # OpenSpiel lacks some house rules.
        return card if card in view.legal else view.legal[0]

    def state(self, view: PassView, dealt: list[list[str]], passes: list[list[str]]) -> Any:
        state = self.game.new_initial_state()
        state.apply_action(STEPS[view.direction])
        for cards in (*zip(*dealt, strict=True), *passes):
            for card in cards:
                state.apply_action(ACTIONS[card])
        return state

    def fill_hands(self, known: list[list[str]], voids: list[set[str]]) -> list[list[str]]:
        """Return four hands of 13 that hold the known cards and keep the voids."""
        unknown = [card for card in DECK if not any(card in cards for cards in known)]
        while True:
            hands = [list(cards) for cards in known]
            self.rng.shuffle(unknown)
            for card in sorted(unknown, key=lambda card: -sum(card[1] in void for void in voids)):
                room = [(13 - len(hands[s])) * (card[1] not in voids[s]) for s in range(4)]
                if not any(room):
                    break
                self.rng.choices(hands, room)[0].append(card)
            else:
                return hands


if __name__ == "__main__":
    run(Bridge)
