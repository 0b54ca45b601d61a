"""Assign the names that an anonymous page shows. They are random, so they reveal nothing."""

import itertools
import secrets

from msgspec.structs import replace

from arena.store.plan import Plan

_ADJECTIVES = """Amber Azure Brisk Calm Coral Dusky Eager Fleet Golden Hazel Indigo Ivory Jade Keen
Lilac Lively Merry Misty Nimble Olive Plucky Quiet Ruby Rusty Sandy Silver Steady Sunny Swift Tawny
Teal Violet""".split()
_ANIMALS = """Badger Beaver Bison Crane Dolphin Falcon Ferret Finch Gecko Hare Heron Ibis Jaguar
Koala Lemur Lynx Marten Moose Newt Ocelot Otter Panda Puffin Quail Raven Seal Stork Tapir Toucan
Walrus Wren Zebra""".split()


def assign(plan: Plan) -> Plan:
    """Give each bot a pseudonym, if the report is anonymous. A bot keeps the one that it has."""
    missing = [name for name in plan.names if name not in plan.pseudonyms]
    if plan.report != "anonymous" or not missing:
        return plan
    taken = {*plan.names, *plan.pseudonyms.values()}
    free: list[str] = []
    for number in itertools.count(1):
        suffix = f" {number}" * (number > 1)
        options = (
            f"{adjective} {animal}{suffix}" for adjective in _ADJECTIVES for animal in _ANIMALS
        )
        free += [each for each in options if each not in taken]
        if len(free) >= len(missing):
            break
    chosen = secrets.SystemRandom().sample(free, len(missing))
    return replace(plan, pseudonyms=plan.pseudonyms | dict(zip(missing, chosen, strict=True)))
