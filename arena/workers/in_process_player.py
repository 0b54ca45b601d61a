"""A cheap bot of arena's own as the referee's Player, inside the worker and under no limits.

It gets what its process would get, as copies, since the referee's messages are its own state.
"""

from collections.abc import Callable, Sequence
from time import perf_counter, thread_time
from typing import Any

from arena import protocol, sdk
from arena.common.faults import Forfeit
from arena.entries import builtin
from arena.hearts.cards import NUMBERS
from arena.hearts.player import Message
from arena.host.clock import BRIEF_S, QUICK_MS
from arena.protocol import as_sent
from arena.sdk.running import handle

_QUICK_S = QUICK_MS / 1000


def installed(name: str) -> sdk.Bot | None:
    """Made from the file that came with arena, never from a run's copy. None if it is edited."""
    if (source := builtin.unedited(name)) is None:
        return None
    names = dict[str, Any](__name__=name)
    exec(compile(source, builtin.path_of(name), "exec"), names)
    bot: sdk.Bot = names[name.title()]()
    return bot


class ResidentPlayer:
    starting_s = 0.0

    def __init__(self, bot: sdk.Bot, hello: Message, patrol: Callable[[], None]) -> None:
        """Raises SystemExit if the bot refuses its options."""
        self._bot = bot
        self._patrol = patrol
        self._view: Message = {}
        """The bot's copy for this deal, which is brought up to date at each of its turns."""
        self._cpu_s = self._cpu_expires = 0.0
        self.think_times_s: list[float] = []
        self.tell(hello)

    def start(self, message: Message) -> None:
        self.think_times_s = []
        self.tell(message)

    def choose_pass(self, view: Message) -> tuple[Sequence[int], str]:
        own, began = as_sent(view), self._read_clocks()
        cards = handle(self._bot, own)["cards"]
        taken_s = perf_counter() - began
        self.think_times_s.append(taken_s if taken_s < BRIEF_S else self._own_s(taken_s))
        return [NUMBERS[card] for card in cards], self._take_note()

    def choose_card(self, view: Message) -> tuple[int, str]:
        own, bot = self._view, self._bot
        if own:
            for trick in view["tricks"][len(own["tricks"]) :]:
                own["tricks"].append({**trick, "cards": [*trick["cards"]]})
            own["hand"], own["legal"] = [*view["hand"]], [*view["legal"]]
            own["trick"], own["points"] = [*view["trick"]], [*view["points"]]
            own["leader"], own["hearts_broken"] = view["leader"], view["hearts_broken"]
        else:
            own = self._view = as_sent(view)
        if (began := perf_counter()) > self._cpu_expires:
            began = self._read_clocks()
        card = bot.play(sdk.PlayView(own))
        taken_s = perf_counter() - began
        self.think_times_s.append(taken_s if taken_s < BRIEF_S else self._own_s(taken_s))
        return NUMBERS[card], bot.note and self._take_note()

    def tell(self, message: Message) -> None:
        self._view = {}
        # Copying a deal's tricks takes as long as a move, and most bots never look at them.
        if message["type"] != "deal_end" or type(self._bot).deal_end is not sdk.Bot.deal_end:
            handle(self._bot, as_sent(message))

    def finish(self) -> None:
        pass

    def dismiss(self, forfeit: Forfeit) -> None:
        pass

    def take_log(self) -> str:
        """None of these bots prints."""
        return ""

    def _read_clocks(self) -> float:
        """Returns the wall time, and notes the CPU time, which is too dear to read at each move."""
        self._cpu_s, now = thread_time(), perf_counter()
        self._cpu_expires = now + BRIEF_S
        return now

    def _own_s(self, wall_s: float) -> float:
        """Returns the CPU time of a slow turn to within BRIEF_S. None of these bots sleeps."""
        # Windows books CPU time in steps, so a turn may show none, or more than it lasted.
        own_s = min(thread_time() - self._cpu_s, wall_s) or BRIEF_S
        # Something else had the core, which may be a bot out of its turn.
        if wall_s > _QUICK_S:
            self._patrol()
        return own_s

    def _take_note(self) -> str:
        note, self._bot.note = self._bot.note, ""
        return note and protocol.note_of(protocol.Reply(0, note=note))
