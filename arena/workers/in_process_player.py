"""Play a cheap built-in bot inside the worker, with no process and under no limits.

The bot gets copies of the usual messages, since the originals share the referee's state.
"""

from collections.abc import Callable, Sequence
from time import perf_counter, thread_time
from typing import Any

from arena import protocol, sdk
from arena.entries import builtin
from arena.hearts.cards import NUMBERS
from arena.hearts.player import Message, StandIn
from arena.host.clock import BRIEF_S, QUICK_MS
from arena.protocol import as_sent
from arena.sdk.running import handle

_QUICK_S = QUICK_MS / 1000


def load_builtin(name: str) -> sdk.Bot | None:
    """Create a bot from arena's own file, never a run's copy. Return None if the file is edited."""
    if (source := builtin.read_if_unedited(name)) is None:
        return None
    namespace = dict[str, Any](__name__=name)
    exec(compile(source, builtin.path_of(name), "exec"), namespace)
    bot: sdk.Bot = namespace[name.title()]()
    return bot


class InProcessPlayer(StandIn):
    startup_s = 0.0

    def __init__(self, bot: sdk.Bot, hello: Message, on_wait: Callable[[], None]) -> None:
        """Send `hello` to the bot. Raise SystemExit if it refuses its options."""
        self._bot = bot
        self._on_wait = on_wait
        self._view: Message = {}
        """The bot's copy of the view for this deal, which is updated at each of its turns."""
        self._cpu_s = self._cpu_expires = 0.0
        self.think_times_s: list[float] = []
        self.tell(hello)

    def start(self, message: Message) -> None:
        self.think_times_s = []
        self.tell(message)

    def choose_pass(self, view: Message) -> tuple[Sequence[int], str]:
        copy, began = as_sent(view), self._read_clocks()
        cards = handle(self._bot, copy)["cards"]
        taken_s = perf_counter() - began
        self.think_times_s.append(taken_s if taken_s < BRIEF_S else self._slow_turn_s(taken_s))
        return [NUMBERS[card] for card in cards], self._take_note()

    def choose_card(self, view: Message) -> tuple[int, str]:
        copy, bot = self._view, self._bot
        if copy:
            for trick in view["tricks"][len(copy["tricks"]) :]:
                copy["tricks"].append({**trick, "cards": [*trick["cards"]]})
            copy["hand"], copy["legal"] = [*view["hand"]], [*view["legal"]]
            copy["trick"], copy["points"] = [*view["trick"]], [*view["points"]]
            copy["leader"], copy["hearts_broken"] = view["leader"], view["hearts_broken"]
        else:
            copy = self._view = as_sent(view)
        if (began := perf_counter()) > self._cpu_expires:
            began = self._read_clocks()
        card = bot.play(sdk.PlayView(copy))
        taken_s = perf_counter() - began
        self.think_times_s.append(taken_s if taken_s < BRIEF_S else self._slow_turn_s(taken_s))
        return NUMBERS[card], bot.note and self._take_note()

    def tell(self, message: Message) -> None:
        self._view = {}
        # Skip deal_end unless the bot overrides it: copying the tricks takes as long as a move.
        if message["type"] != "deal_end" or type(self._bot).deal_end is not sdk.Bot.deal_end:
            handle(self._bot, as_sent(message))

    def take_log(self) -> str:
        """Return an empty log, since none of these bots prints."""
        return ""

    def _read_clocks(self) -> float:
        """Return the wall time and note the CPU time, which is too slow to read at each move."""
        self._cpu_s, now = thread_time(), perf_counter()
        self._cpu_expires = now + BRIEF_S
        return now

    def _slow_turn_s(self, wall_s: float) -> float:
        """Return the CPU time of a slow turn to within BRIEF_S. None of these bots sleeps."""
        # Clamp the CPU time: Windows counts it in ticks, so it may be 0 or exceed the wall time.
        cpu_s = min(thread_time() - self._cpu_s, wall_s) or BRIEF_S
        # After a long wait, check the limits: another bot may be using the core out of turn.
        if wall_s > _QUICK_S:
            self._on_wait()
        return cpu_s

    def _take_note(self) -> str:
        note, self._bot.note = self._bot.note, ""
        return note and protocol.note_of(protocol.Reply(0, note=note))
