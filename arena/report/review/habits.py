"""Classify how a choice differs from a better one, using only what the seat could see."""

from collections import Counter
from enum import Enum
from functools import cached_property

from arena.hearts.rules import Rules
from arena.sdk import PassView, PlayView, of_suit, points, rank, suit, winning_card

_TOP_SPADES = {"QS", "KS", "AS"}
_JACK_CATCHERS = {"QD", "KD", "AD"}
_TOP_DIAMONDS = {"JD", *_JACK_CATCHERS}
_LOW, _HIGH = 7, 11
_MOON_THREAT_POINTS = 3
NO_RULE = "No one rule covers these. moves.csv lists them."


class Habit(Enum):
    """A kind of mistake, with its title and the advice for it."""

    LETS_MOON = (
        "letting a moon through",
        "While one opponent has all the points, keep a high card, and take or give away a heart.",
    )
    DROPS_MOON = (
        "giving up its own moon",
        "With all the points so far, count the sure tricks before giving one away.",
    )
    KEEPS_SPADES = (
        "not passing the top spades",
        "Pass the queen, king and ace of spades, unless about four low spades guard them.",
    )
    PASSES_GUARDS = "passing low spades", "Keep spades below the queen: they guard against her."
    PASSES_LOW = "passing low cards", "Keep low cards to duck with, and pass high ones."
    NO_VOID = "not passing for a void", "Empty a short suit, to discard on it early."
    KEEPS_HEARTS = "not passing high hearts", "Pass high hearts that have no low ones under them."
    OTHER_PASS = "other passes", NO_RULE
    LEADS_INTO_QUEEN = (
        "leading into the queen",
        "Lead no king or ace of spades while the queen is out, nor the queen while she can win.",
    )
    LEADS_GUARDS = (
        "leading away its spade guards",
        "With the queen, king or ace of spades in hand, lead another suit.",
    )
    SPARES_QUEEN = (
        "not smoking out the queen",
        "With no spade above the jack, lead spades until the queen falls.",
    )
    LEADS_TO_VOID = (
        "leading into a void",
        "Lead a suit that an opponent lacks only with a card that is sure to lose.",
    )
    LEADS_HIGH = (
        "leading too high",
        "Once others may discard on the trick, lead a card that few can duck under.",
    )
    LEADS_LOW = (
        "leading its low cards too soon",
        "Lead high from a short suit when the queen can't fall on it, and keep low cards to exit.",
    )
    OTHER_LEAD = "other leads", NO_RULE
    KEEPS_QUEEN = (
        "holding on to the queen",
        "Play the queen of spades at the first trick that another is sure to take.",
    )
    RISKS_QUEEN = (
        "playing a top spade into the queen",
        "Hold back the queen if she would win, and the king and ace while she may follow.",
    )
    TAKES_POINTS = "taking points that it could duck", "Stay under a trick that holds points."
    OVERTAKES = (
        "taking the lead at a risk",
        "Duck when others may yet discard on the trick, or when you have no safe lead.",
    )
    DUCKS_FREE = (
        "ducking a trick that is safe to win",
        "Shed a high card on a trick that holds no points, above all when last to play.",
    )
    DUCKS_LOW = "ducking too low", "Duck with the highest card that still loses."
    WINS_LOW = (
        "winning with too low a card",
        "If you must take the trick anyway, use it to shed your highest card.",
    )
    WINS_HIGH = (
        "going high when it can't duck",
        "Play low while somebody who is still to play may have to go over it.",
    )
    OTHER_FOLLOW = "other ways of following", NO_RULE
    HOLDS_SPADES = (
        "not discarding the top spades",
        "Discard the king and ace of spades while the queen is out.",
    )
    DISCARDS_LOW = (
        "discarding too low",
        "Discard the high card that is likeliest to win you an unwanted trick.",
    )
    WRONG_SUIT = (
        "discarding from a safe suit",
        "Discard from a suit with no low cards, before a high card that low ones guard.",
    )
    OTHER_DISCARD = "other discards", NO_RULE
    # These apply only under the house rules `jack_of_diamonds` and `no_tricks`.
    MISSES_JACK = (
        "not taking the jack of diamonds",
        "Go over the jack of diamonds when it is on the table, and play it when it is sure to win.",
    )
    GIVES_JACK = (
        "giving away the jack of diamonds",
        "Keep the jack of diamonds until no higher diamond can take it.",
    )
    SPENDS_CATCHERS = (
        "parting with the top diamonds",
        "Keep the queen, king and ace of diamonds until the jack has fallen: they can take it.",
    )
    TAKES_JACK = (
        "taking the jack of diamonds",
        "The jack of diamonds costs points, so win no trick that holds it, and none with it.",
    )
    KEEPS_JACK = (
        "holding on to the jack of diamonds",
        "The jack of diamonds costs points, so pass it, or play it on another's trick.",
    )
    TAKES_FIRST_TRICK = (
        "giving up the bonus for no tricks",
        "While you have no trick, duck if the rest of your hand can duck too.",
    )
    TAKES_NO_TRICK = (
        "risking the penalty for no tricks",
        "While you have no trick, take one that holds no points.",
    )

    def __init__(self, title: str, advice: str) -> None:
        self.title, self.advice = title, advice

    def advice_under(self, rules: Rules) -> str:
        """Return the advice, with the exceptions that these rules make to it."""
        sentences = [self.advice]
        if rules.jack_of_diamonds < 0 and self in _ABOUT_ANY_SUIT:
            sentences.append("Diamonds from the jack up are an exception until it has fallen.")
        if rules.jack_of_diamonds > 0 and self in _ABOUT_TAKING_A_TRICK:
            sentences.append("The jack of diamonds counts as points too.")
        if rules.no_tricks < 0 and self is Habit.DUCKS_FREE:
            sentences.append("That holds once you have a trick, and so no bonus to lose.")
        if rules.no_tricks > 0 and self is Habit.OVERTAKES:
            sentences.append("That holds once you have a trick, and so no penalty to fear.")
        return " ".join(sentences)


_ABOUT_TAKING_A_TRICK = {Habit.DUCKS_FREE, Habit.TAKES_POINTS}
_ABOUT_ANY_SUIT = {
    Habit.PASSES_LOW, Habit.NO_VOID, Habit.LEADS_LOW, Habit.TAKES_POINTS, Habit.DUCKS_FREE,
    Habit.DUCKS_LOW, Habit.WINS_LOW, Habit.DISCARDS_LOW, Habit.WRONG_SUIT,
}  # fmt: skip


def classify_pass(view: PassView, played: list[str], better: list[str], rules: Rules) -> Habit:
    given, kept = set(played) - set(better), set(better) - set(played)

    def voids(passed: list[str]) -> int:
        return 4 - len({suit(card) for card in view.hand if card not in passed})

    if rules.jack_of_diamonds and (given | kept) & _TOP_DIAMONDS:
        if rules.jack_of_diamonds > 0:
            return Habit.KEEPS_JACK if "JD" in kept else Habit.OTHER_PASS
        if "JD" in given:
            return Habit.GIVES_JACK
        return Habit.OTHER_PASS if kept & _TOP_DIAMONDS else Habit.SPENDS_CATCHERS
    if kept & _TOP_SPADES and not given & _TOP_SPADES:
        return Habit.KEEPS_SPADES
    if len(of_suit([*given - _TOP_SPADES], "S")) > len(of_suit([*kept - _TOP_SPADES], "S")):
        return Habit.PASSES_GUARDS
    if min(map(rank, given)) < _LOW <= min(map(rank, kept)):
        return Habit.PASSES_LOW
    if voids(better) > voids(played):
        return Habit.NO_VOID
    if any(suit(c) == "H" and rank(c) >= _HIGH for c in kept) and not of_suit([*given], "H"):
        return Habit.KEEPS_HEARTS
    return Habit.OTHER_PASS


def classify_card(view: PlayView, played: str, better: str, rules: Rules) -> Habit:
    """Classify a card play. If a house rule affects it, use only habits about that rule."""
    choice = _Alternatives(view, played, better, rules)
    if rules.jack_of_diamonds and choice.involves_the_jack():
        return choice.jack_habit() or choice.other()
    if rules.moon != "off" and (habit := choice.moon_habit()):
        return habit
    if rules.no_tricks and choice.decides_a_first_trick():
        return choice.first_trick_habit() or choice.other()
    if not view.trick:
        return choice.lead()
    return choice.follow() if choice.follows else choice.discard()


class _Alternatives:
    """The card that was played and the better one, with methods that classify the difference."""

    def __init__(self, view: PlayView, played: str, better: str, rules: Rules) -> None:
        self.view, self.played, self.better, self.rules = view, played, better, rules
        self.follows = bool(view.trick) and suit(played) == suit(view.trick[0])
        self.at_stake = sum(map(points, view.trick))
        self.queen_out = "QS" in view.unseen

    def wins(self, card: str) -> bool:
        """Return whether the card would be winning the trick so far."""
        return winning_card([*self.view.trick, card]) == card

    def percentile(self, card: str) -> float:
        """Return the share of the unseen cards of its suit that the card beats."""
        out = of_suit(self.view.unseen, suit(card))
        return sum(rank(each) < rank(card) for each in out) / len(out) if out else 1

    def is_lower(self, card: str, other: str) -> bool:
        """Return whether `card` is below `other` both by rank and among its suit's unseen cards."""
        return rank(card) < rank(other) and self.percentile(card) < self.percentile(other)

    def surely_wins(self, card: str) -> bool:
        return self.wins(card) and (len(self.view.trick) == 3 or self.percentile(card) == 1)

    def is_safe_to_win(self, card: str) -> bool:
        """Return whether the trick would contain no points, with no sign that any will be added."""
        view, rules = self.view, self.rules
        later = [(view.seat + step) % 4 for step in range(1, 4 - len(view.trick))]
        if self.at_stake or points(card):
            return False
        if not later or (not view.tricks and rules.first_trick_points == "none"):
            return True
        too_few = len(of_suit(view.unseen, suit(card))) < len(later)
        may_discard = too_few or any(suit(card) in view.voids[seat] for seat in later)
        return not may_discard and not (card in _TOP_SPADES and self.queen_out)

    def other(self) -> Habit:
        if not self.view.trick:
            return Habit.OTHER_LEAD
        return Habit.OTHER_FOLLOW if self.follows else Habit.OTHER_DISCARD

    def involves_the_jack(self) -> bool:
        """Return whether the choice could change who takes the jack of diamonds."""
        view, cards = self.view, {self.played, self.better}
        if "JD" in view.trick:
            return self.wins(self.played) or self.wins(self.better) or bool(cards & _TOP_DIAMONDS)
        if "JD" not in cards and (self.played == "QS" or (self.better == "QS" and view.trick)):
            return False
        if "JD" in view.hand:
            # Any diamond matters to the jack's holder: it guards the jack or draws out higher ones.
            return any(suit(card) == "D" for card in cards)
        return "JD" in view.unseen and bool(cards & _TOP_DIAMONDS)

    def jack_habit(self) -> Habit | None:
        played, better, on_table = self.played, self.better, "JD" in self.view.trick
        if self.rules.jack_of_diamonds > 0:
            if on_table and self.wins(played) and not self.wins(better):
                return Habit.TAKES_JACK
            if played == "JD" and self.surely_wins(played):
                return Habit.TAKES_JACK
            return Habit.KEEPS_JACK if better == "JD" and not self.wins(better) else None
        if on_table:
            return Habit.MISSES_JACK if self.wins(better) and not self.wins(played) else None
        if better == "JD" and self.surely_wins(better):
            return Habit.MISSES_JACK
        if played == "JD" and not self.wins(played):
            return Habit.GIVES_JACK
        spent = played in _JACK_CATCHERS and better not in _TOP_DIAMONDS
        return Habit.SPENDS_CATCHERS if spent and "JD" in self.view.unseen else None

    def decides_a_first_trick(self) -> bool:
        """Return whether the seat has no trick yet, and at least one card could win this trick."""
        has_one = any(trick.winner == self.view.seat for trick in self.view.tricks)
        return not has_one and (self.wins(self.played) or self.wins(self.better))

    def first_trick_habit(self) -> Habit | None:
        played, better = self.played, self.better
        if not self.wins(better):
            if self.at_stake or played in _TOP_SPADES:
                # The points are reason enough to duck, under any rules.
                return self.follow()
            return Habit.TAKES_FIRST_TRICK if self.rules.no_tricks < 0 else None
        takes_it = not self.wins(played) and self.is_safe_to_win(better)
        return Habit.TAKES_NO_TRICK if takes_it and self.rules.no_tricks > 0 else None

    @cached_property
    def taken(self) -> Counter[int]:
        """Count the points of each seat that has any. `view.points` may include the jack."""
        taken: Counter[int] = Counter()
        for trick in self.view.tricks:
            taken[trick.winner] += sum(map(points, trick.cards))
        return +taken

    def moon_habit(self) -> Habit | None:
        if len(self.taken) != 1:
            return None
        ((holder, total),) = self.taken.items()
        view, played, better = self.view, self.played, self.better
        mine = holder == view.seat
        habit = Habit.DROPS_MOON if mine else Habit.LETS_MOON
        if not view.trick:
            sure = self.percentile(better) == 1 > self.percentile(played)
            threat = total >= _MOON_THREAT_POINTS
            return habit if threat and sure and (mine or suit(better) == "H") else None
        if self.ends_moon(played, holder):
            return habit if mine and not self.ends_moon(better, holder) else None
        if total + self.at_stake < _MOON_THREAT_POINTS or (
            better == "QS" and not self.wins(better)
        ):
            return None
        if self.ends_moon(better, holder):
            return None if mine else habit
        if self.wins(better) and not self.wins(played):
            return habit if self.at_stake else None
        spent = rank(played) >= _HIGH > rank(better) and self.is_lower(better, played)
        return habit if spent and played != "QS" and not self.wins(played) else None

    def ends_moon(self, card: str, holder: int) -> bool:
        """Return whether the trick would contain points that seat `holder` can no longer take."""
        trick, turn = [*self.view.trick, card], (holder - self.view.leader) % 4
        beaten = turn < len(trick) and trick[turn] != winning_card(trick)
        return beaten and any(map(points, trick))

    def lead(self) -> Habit:
        view, played, better = self.view, self.played, self.better
        if played in _TOP_SPADES and better in _TOP_SPADES:
            return Habit.OTHER_LEAD
        if played == "QS" or (played in _TOP_SPADES and self.queen_out):
            return Habit.LEADS_INTO_QUEEN
        exposed = _TOP_SPADES.intersection(view.hand) and (self.queen_out or "QS" in view.hand)
        if exposed and suit(played) == "S" != suit(better):
            return Habit.LEADS_GUARDS
        if self.queen_out and not exposed and suit(better) == "S" != suit(played):
            return Habit.SPARES_QUEEN
        void_suits = {each for seat in range(4) if seat != view.seat for each in view.voids[seat]}
        if (
            suit(played) in void_suits
            and suit(better) not in void_suits
            and self.percentile(played)
        ):
            return Habit.LEADS_TO_VOID
        if self.is_lower(better, played):
            return Habit.LEADS_HIGH
        low = self.is_lower(played, better) and rank(played) < _HIGH
        return Habit.LEADS_LOW if low else Habit.OTHER_LEAD

    def follow(self) -> Habit:
        played, better = self.played, self.better
        if better == "QS" and not self.wins(better):
            return Habit.KEEPS_QUEEN
        if self.wins(played):
            open_to_queen = self.queen_out and len(self.view.trick) < 3
            exposed = played in _TOP_SPADES and open_to_queen and better not in _TOP_SPADES
            if played == "QS" or exposed:
                return Habit.RISKS_QUEEN
            if rank(better) > rank(played):
                return Habit.OTHER_FOLLOW if better == "QS" else Habit.WINS_LOW
            if self.wins(better):
                forced = all(map(self.wins, of_suit(self.view.hand, suit(played))))
                last = len(self.view.trick) == 3
                return Habit.WINS_HIGH if forced and not last else Habit.OTHER_FOLLOW
            return Habit.TAKES_POINTS if self.at_stake else Habit.OVERTAKES
        if self.wins(better):
            return Habit.DUCKS_FREE if self.is_safe_to_win(better) else Habit.OTHER_FOLLOW
        return Habit.DUCKS_LOW if rank(better) > rank(played) else Habit.OTHER_FOLLOW

    def discard(self) -> Habit:
        played, better = self.played, self.better
        if better == "QS":
            return Habit.KEEPS_QUEEN
        if better in _TOP_SPADES and self.queen_out and played not in _TOP_SPADES:
            return Habit.HOLDS_SPADES
        if self.is_lower(played, better) and played != "QS":
            return Habit.DISCARDS_LOW
        guarded = self.percentile(of_suit(self.view.hand, suit(played))[0])
        safer = guarded < self.percentile(of_suit(self.view.hand, suit(better))[0])
        return Habit.WRONG_SUIT if safer and played != "QS" else Habit.OTHER_DISCARD
