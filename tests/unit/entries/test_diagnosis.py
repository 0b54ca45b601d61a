import gc
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from arena import protocol
from arena.common.faults import Forfeit
from arena.common.guards import Guard
from arena.common.limits import Limits
from arena.entries.diagnosis import Symptoms, find_cause, find_misspelt_methods, suggest_fix
from arena.store.plan import BotVersion

MISSPELT = "class Mine(Bot):\n    def pass_card(self, view): pass\n"
ADVICE = ["Nothing calls its method `pass_card`. Did you mean `pass_cards`?"]


def fix_for(forfeit):
    bot, known = (
        BotVersion("b", "b", "", ("./b",)),
        (forfeit.cause, forfeit.output, forfeit.details),
    )
    return suggest_fix(forfeit.kind, Symptoms(Path("absent"), bot, Limits(), bot.run, *known))


def fix_for_reply(card):
    with pytest.raises(Forfeit) as caught:
        protocol.card_of(protocol.Reply(2, card))
    return fix_for(caught.value)


def test_the_fix_follows_the_faults_data_and_not_words_that_a_reply_happens_to_hold():
    assert "`return` missing" in fix_for_reply(None)
    assert "not a list" in fix_for_reply(["QS"])
    assert "one JSON object a request" in fix_for_reply("ModuleNotFoundError")
    assert "input()" in fix_for(
        Forfeit.from_cause("exited", "EOFError: EOF when reading a line", code=1)
    )
    assert "run(YourBot)" in fix_for(Forfeit.from_cause("exited_early").as_startup_fault(""))


def test_sources_are_parsed_in_parallel_even_if_threads_switch_in_the_middle(tmp_path):
    (tmp_path / "bot.py").write_text(MISSPELT + "x = [[[[1], 2], 3], 4]\n" * 100)

    def switch_threads(phase, details):
        time.sleep(0.001)

    usual = gc.get_threshold()
    gc.set_threshold(700)  # Collect during each parse.
    gc.callbacks.append(switch_threads)
    try:
        with ThreadPoolExecutor(4) as threads:
            results = list(threads.map(lambda _: list(find_misspelt_methods(tmp_path)), range(8)))
    finally:
        gc.callbacks.remove(switch_threads)
        gc.set_threshold(*usual)
    assert results == [ADVICE] * 8


def test_reading_a_bots_source_raises_no_warning_in_arena(tmp_path, recwarn):
    (tmp_path / "bot.py").write_text(MISSPELT + r"folder = 'C:\data'")
    assert list(find_misspelt_methods(tmp_path)) == ADVICE
    assert not recwarn.list


def test_a_bot_that_exceeds_a_limit_at_hello_is_not_told_to_answer_it():
    assert "Use less" in fix_for(Forfeit.from_cause("memory", most=64).as_startup_fault(""))


@pytest.mark.parametrize(
    ("output", "is_machine_fault"),
    [
        ("ModuleNotFoundError: No module named 'torch'", True),
        ("ModuleNotFoundError: No module named 'torch'\nloading the model", True),
        ("this bot needs torch", True),
        ("using torch\nZeroDivisionError: division by zero", False),
        ("ZeroDivisionError: division by zero\nusing torch", False),
    ],
)
def test_an_unreadable_package_is_blamed_wherever_stdout_lands_in_the_log(output, is_machine_fault):
    bot = BotVersion("owl", "owl", "", ("python", "bot.py"))
    machine = {"gaps": {Guard.PACKAGES: "Open it."}, "unreadable": ("/packages/torch",)}
    cause = find_cause(
        Symptoms(Path("absent"), bot, Limits(), bot.run, "exited", output, **machine)
    )
    assert bool(cause and cause.machine_fault) == is_machine_fault
