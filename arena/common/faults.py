"""Define the faults for which a bot forfeits, and the message for each.

A fault has a kind, which the protocol documents; a cause, which names one line of the table below;
the details that fill that line; and the bot's last output, which is kept apart because it is the
bot's text and not arena's. Code that needs to know what happened reads those, never the message.
"""

from typing import Literal

Kind = Literal["startup", "timeout", "crash", "protocol", "illegal", "resource"]
Details = dict[str, int | str]

LAST_OUTPUT = " Its last output:\n"
_ID_RULE = "Answer each message that has an id once, and no other."
_WHOLE_REPLY = "A line that starts with {{ must be one whole reply."
_LATE = "did not answer within {allowed}."
_TOO_LONG = "sent a reply longer than the limit of {most} KB: `{line}`."
_NO_CARD = "sent a reply that names no card: `{line}`."

# Each sentence follows the bot's name. Runs store the causes and the names of the details.
CAUSES: dict[Kind, dict[str, str]] = {
    "timeout": {
        "no_newline": _LATE + " It sent `{line}` and no newline. End replies with one.",
        "buried_reply": _LATE + " A reply must start its line, so `{line}` went to the log.",
        "computing": _LATE + " It was still computing. Think less, or look for an endless loop.",
        "starved": "did not answer within {waited} s, the longest that arena waits. It got only "
        "{used} ms of its {allowed}, since the machine or its own processes kept the core busy.",
        "flooding": _LATE + " It was still printing, after {printed} KB in this turn. Print less.",
        "not_reading": _LATE
        + " It had stopped reading stdin. Go back to reading after each reply.",
        "asleep": _LATE + " It was asleep or waiting. If it had answered, the reply is stuck in a "
        "buffer: flush stdout after each reply (in C, fflush(stdout)).",
    },
    "crash": {
        "exited": "exited with code {code}.",
        "exited_early": "exited with code 0 too early. Keep reading until stdin closes.",
        "killed": "was killed by {signal} ({meaning}).",
        "closed_pipe": "closed its {pipe}, which must stay open.",
    },
    "protocol": {
        "not_json": "sent a line that is not JSON: `{line}`. " + _WHOLE_REPLY,
        "single_quotes": "sent a line that is not JSON: `{line}`. JSON needs double quotes: use "
        "json.dumps. " + _WHOLE_REPLY,
        "brackets": "sent a reply with more than {most} brackets: `{line}`.",
        "long_reply": _TOO_LONG,
        "no_id": 'sent a reply with no id: `{line}`. It must have "id":{id}. ' + _ID_RULE,
        "wrong_id": 'sent a reply with the wrong id: `{line}`. It must have "id":{id}. ' + _ID_RULE,
        "unasked": "sent a reply that nothing asked for: `{line}`. " + _ID_RULE,
        "no_card": _NO_CARD + ' A play needs a card from "legal", such as "card":"QS".',
        "no_cards": _NO_CARD + ' A pass needs cards from "hand", such as "cards":["QS","AH","KH"].',
    },
    "illegal": {
        "barred_card": "played {card}, but {rule}. Legal cards: {legal}",
        "pass_size": "passed {cards}, but a pass is exactly three cards, not {size}. Legal cards: "
        "{legal}",
        "pass_repeats": "passed {cards}, but a pass is three different cards. Legal cards: {legal}",
        "pass_not_held": "passed {cards}, but the hand has no {lacking}. Legal cards: {legal}",
    },
    "resource": {
        "endless_reply": _TOO_LONG,
        "output": "wrote more than {most} MB in one turn (limits.output_mb). Print less.",
        "processes": "ran more than {most} processes and threads (limits.processes). A bot has one "
        "core, so more of them gain nothing.",
        "memory": "used more than {most} MB of memory (limits.memory_mb).",
        "unseen_memory": "used more than {most} MB of memory (limits.memory_mb). Its shared maps, "
        "sockets and pipes count as {unseen} MB.",
        "opaque_maps": "used more than {most} MB of memory (limits.memory_mb). This machine can't "
        "see how much a shared map holds, so each counts as {each} MB, and it has {maps}. Use "
        "private memory, such as a bytearray or MAP_PRIVATE.",
        "hiding": "could not be measured. It ran a program that can't be read, held a removed file "
        "with too long a path, or mapped files too many times.",
        "scratch": "kept more than {most} MB of temporary files (limits.scratch_mb).",
        "out_of_turn": "used more than its {most} ms of CPU out of turn (limits.out_of_turn_ms). "
        "Think only between a request and its reply, and wait for input with a blocking read.",
    },
}
_KIND_OF = {cause: kind for kind, causes in CAUSES.items() for cause in causes}


class Forfeit(Exception):
    """A player committed a fault. A failure of the machine is never a Forfeit."""

    def __init__(self, kind: Kind, message: str, cause: str, details: Details, output: str) -> None:
        super().__init__(message)
        self.kind: Kind = kind
        self.message = message
        self.cause = cause
        self.details = details
        self.output = output

    @classmethod
    def from_cause(cls, cause: str, output: str = "", **details: int | str) -> "Forfeit":
        kind = _KIND_OF[cause]
        allowed = _describe_time_limit(details) if kind == "timeout" else ""
        message = CAUSES[kind][cause].format(allowed=allowed, **details)
        return cls(kind, message, cause, details, output)

    @property
    def full_message(self) -> str:
        return with_output(self.message, self.output)

    def as_startup_fault(self, output: str) -> "Forfeit":
        return Forfeit("startup", f"at hello it {self.message}", self.cause, self.details, output)


def with_output(message: str, output: str) -> str:
    """Append the bot's output to a message, for readers who may see what it printed."""
    return message + LAST_OUTPUT + output if output else message


def _describe_time_limit(details: Details) -> str:
    if details["limit"] == "deal_ms":
        return f"what was left of {details['most']} ms a deal (limits.deal_ms)"
    allowed = f"{details['most']} ms (limits.{details['limit']})"
    if "bank" in details:
        return f"{allowed} and the {details['bank']} ms left in its bank (limits.bank_ms)"
    return allowed
