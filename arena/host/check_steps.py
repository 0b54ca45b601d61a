"""Take a bot through a list of named steps, and stop at the first that fails.

Each caller names its steps. A run uses STARTUP, and `entry_installation.admit` uses ONE_DEAL to see
whether a bot needs its packages. `arena check`, `arena submit` and an upload check use the steps in
arena/devtools/check.py, which adds the slower steps.
"""

from collections.abc import Callable, Iterable
from functools import partial

from arena.common.faults import Forfeit
from arena.entries.contents import BrokenEntry
from arena.hearts import shuffle
from arena.hearts.game import Game
from arena.hearts.player import StandIn
from arena.hearts.referee import play_game
from arena.hearts.rules import Rules
from arena.host.parallel import WaitCallback
from arena.host.player import ProcessPlayer
from arena.host.sandbox import Program

STARTUP = "build", "hello"
ONE_DEAL = "build", "one deal"


class Checker:
    """A runner of steps for one bot. Each step returns a summary of its result, or raises."""

    def __init__(
        self,
        player: ProcessPlayer,
        rules: Rules,
        install: Callable[[], Program],
        on_wait: WaitCallback,
    ) -> None:
        self._player, self._rules, self._install, self._on_wait = player, rules, install, on_wait
        self._steps = {"build": self._build, "hello": self._hello, "one deal": self._one_deal}
        self._startup_s = 0.0
        self.passed: list[tuple[str, str]] = []
        """The name and summary of each step that has passed."""

    def run(self, steps: Iterable[str]) -> BrokenEntry | Forfeit | None:
        """Run the steps in order, stop the bot, and return the error of the step that failed."""
        try:
            for name in steps:
                self._on_wait()
                self.passed.append((name, self._steps[name]()))
        except BrokenEntry as error:
            return error
        except Forfeit as forfeit:
            self._on_forfeit(forfeit)
            return forfeit
        finally:
            self._player.kill()
        return None

    def _on_forfeit(self, forfeit: Forfeit) -> None:
        """Let a subclass collect evidence before the bot is stopped."""

    def _build(self) -> str:
        self._install()
        return "built"

    def _hello(self) -> str:
        self._startup_s = self._player.start_process()
        return f"answered in {1000 * self._startup_s:,.0f} ms"

    def _one_deal(self) -> str:
        game = Game(self._rules._replace(max_deals=1), partial(shuffle.hands, "admission", 0))
        players = self._player, StandIn(), StandIn(), StandIn()
        for fault in play_game(game, players, [0] * 4).faults:
            raise fault.to_forfeit()
        return "no fault"
