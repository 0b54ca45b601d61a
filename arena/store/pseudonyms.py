"""The names that an anonymous page shows. They are drawn by lot, so no entry leads to its own."""

import itertools
import secrets

from msgspec.structs import replace

from arena.store.plan import Plan

_KINDS = """Amber Azure Brisk Calm Coral Dusky Eager Fleet Golden Hazel Indigo Ivory Jade Keen Lilac
Lively Merry Misty Nimble Olive Plucky Quiet Ruby Rusty Sandy Silver Steady Sunny Swift Tawny Teal
Violet""".split()
_ANIMALS = """Badger Beaver Bison Crane Dolphin Falcon Ferret Finch Gecko Hare Heron Ibis Jaguar
Koala Lemur Lynx Marten Moose Newt Ocelot Otter Panda Puffin Quail Raven Seal Stork Tapir Toucan
Walrus Wren Zebra""".split()


def drawn(plan: Plan) -> Plan:
    """If its report is anonymous, with one for every name. A name keeps the one that it has."""
    lacking = [name for name in plan.names if name not in plan.pseudonyms]
    if plan.report != "anonymous" or not lacking:
        return plan
    taken = {*plan.names, *plan.pseudonyms.values()}
    free: list[str] = []
    for lap in itertools.count(1):
        ending = f" {lap}" * (lap > 1)
        options = (f"{kind} {animal}{ending}" for kind in _KINDS for animal in _ANIMALS)
        free += [each for each in options if each not in taken]
        if len(free) >= len(lacking):
            break
    lots = secrets.SystemRandom().sample(free, len(lacking))
    return replace(plan, pseudonyms=plan.pseudonyms | dict(zip(lacking, lots, strict=True)))
