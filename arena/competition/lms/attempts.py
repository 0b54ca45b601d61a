"""File the attempts of a download for the right entrants, and say what became of each entrant's."""

from collections import defaultdict
from typing import Literal, NamedTuple

from msgspec.structs import replace

from arena.common import times
from arena.common.progress import Progress
from arena.common.text import join_paths, one_line
from arena.competition import filing
from arena.competition.entry_folder import EntryFolder
from arena.competition.filing import StoredFiles
from arena.competition.lms.download import Attempt
from arena.competition.roster import lookup
from arena.competition.roster.identity import Identity
from arena.competition.roster.people import Roster
from arena.entries import archives
from arena.store import labels
from arena.store.competition_records import NameQuality, Person, Submission
from arena.store.plan import HandIn

BY = "arena import"

Outcome = Literal["added", "replaced", "unchanged", "unusable"]


class Row(NamedTuple):
    """What became of one entrant's newest hand-in."""

    name: str
    outcome: Outcome
    hand_in: HandIn
    note: str
    """The entry's command, or why it can't run."""
    why_older: str = ""
    """Why the hand-in was kept from counting as outdated: a phrase that follows "the files"."""
    is_out: bool = False
    """Whether the entrant is withdrawn or removed, so that the entry does not play."""


class StoredAttempt(NamedTuple):
    attempt: Attempt
    files: StoredFiles
    sender_ids: list[int]
    """The roster's id for each of the attempt's people."""

    def as_submission(self) -> Submission:
        attempt, first = self.attempt, self.attempt.people[0]
        at = (attempt.at or times.now()).isoformat()
        hand_in = HandIn(one_line(attempt.id), one_line(attempt.source, 1000), at, attempt.late)
        sender = first.ids[0] if first.ids and len(attempt.people) == 1 else labels.INVITED
        submission = self.files.as_submission("import", hand_in)
        return replace(submission, sender=sender, order=attempt.order, dated=attempt.dated)


class AttemptFiler:
    def __init__(
        self,
        roster: Roster,
        folder: EntryFolder,
        progress: Progress,
        *,
        allow_older: bool,
        trust_dates: bool,
    ) -> None:
        self._roster, self._folder, self._progress = roster, folder, progress
        self._allow_older, self._trust_dates = allow_older, trust_dates
        self._teams = lookup.Index((p for p in roster.current() if p.is_team), lookup.by_letters)
        self._filed_under = {
            (each.sender, each.order, each.hash): entry
            for entry in roster.entries.values()
            for each in roster.submissions(entry.key)
            if each.accepted and each.sender not in ("", labels.INVITED)
        }

    def file_all(self, attempts: list[StoredAttempt]) -> list[Row]:
        """File the attempts, which must be in order, the earliest first."""
        by_entrant, rows = defaultdict(list), {}
        for each in attempts:
            owner = self._find_owner(each)
            if owner.team and (owner.withdrawn or owner.removed):
                new = each.as_submission()
                reason = filing.file_submission(self._roster, owner, new).reason
                rows[owner.id] = Row(owner.name, "unchanged", new.hand_in, reason, is_out=True)
            else:
                by_entrant[self._roster.entrant_of(owner).id].append(each)
        filed = [self._file_own(self._roster.people[id], own) for id, own in by_entrant.items()]
        return [*filed, *rows.values()]

    def _find_owner(self, stored: StoredAttempt) -> Person:
        """Return whose attempt it is. Its sender may have changed teams since handing it in."""
        roster, named = self._roster, stored.attempt.people[0]
        senders = [roster.people[id] for id in stored.sender_ids]
        sender = min(senders, key=lambda person: person.withdrawn or person.removed)
        if stored.attempt.group:
            named = Identity(stored.attempt.group, NameQuality.SHORT)
        if named.name_quality == NameQuality.SHORT and len(found := self._teams.find(named)) == 1:
            return found[0]
        new = stored.as_submission()
        if entry := self._filed_under.get((new.sender, new.order, new.hash)):
            earlier = roster.entrant_for(entry)
            if earlier.is_team and earlier.is_current and earlier != roster.entrant_of(sender):
                return earlier
        return roster.entrant_of(sender) if len(senders) > 1 else sender

    def _file_own(self, entrant: Person, own: list[StoredAttempt]) -> Row:
        """File one entrant's attempts, and describe the newest."""
        roster, before = self._roster, self._roster.counted(entrant.entry)
        *earlier, newest = own
        for new in map(StoredAttempt.as_submission, earlier):
            # Two attempts of one time would otherwise take each other's place at every import.
            if all((s.hash, s.order) != (new.hash, new.order) for s in roster.history(entrant)):
                filing.file_submission(roster, entrant, new, trust_dates=self._trust_dates)
        new = newest.as_submission()
        decision = filing.file_submission(
            roster, entrant, new, allow_older=self._allow_older, trust_dates=self._trust_dates
        )
        self._warn(entrant, own)
        entry = roster.entries[roster.people[entrant.id].entry]
        if entry.taken_out and self._folder.path / entry.file not in self._folder.labels:
            # Its label is gone too, so the organiser has cleared the folder to begin again.
            roster.update_entry(entry.key, taken_out=False)
            before = None
        counted = roster.counted(entry.key)
        assert counted
        outcome: Outcome = "unchanged"
        if not before or before.hash != counted.hash:
            outcome = "replaced" if before else "added"
            what = f"filed {counted.hand_in.source}, with the hash {counted.hash}"
            roster.db.record(BY, what, entrant.name)
        note = decision.reason or counted.command
        if not counted.command or decision.reason == filing.EARLIER_STAYS:
            outcome, note = "unusable", f"{newest.files.error} {decision.reason}".strip()
        is_out = not roster.should_play(roster.entries[entry.key])
        return Row(entrant.name, outcome, new.hand_in, note, decision.why_older, is_out)

    def _warn(self, entrant: Person, own: list[StoredAttempt]) -> None:
        newest = own[-1]
        if warning := newest.files.manifest.warning:
            self._progress.warn(f"{entrant.name}: {warning}")
        sent = {member.path for member in newest.attempt.members}
        before = {member.path for each in own[-2:-1] for member in each.attempt.members}
        is_timed = newest.attempt.at and newest.files.manifest.run
        if is_timed and before and not (sent & before or any(map(archives.is_archive, sent))):
            self._progress.warn(
                f"{entrant.name}: the newest hand-in has only {join_paths(sorted(sent))}, and "
                f"plays without {join_paths(sorted(before))} from the one before. If they belong "
                "together, put them in a folder in the place of the entry's zip."
            )
        tied = {each.files.hash for each in own if each.attempt.order == newest.attempt.order}
        if len(tied) > 1:
            self._progress.warn(
                f"{entrant.name} has {len(tied)} different hand-ins, and the download does not say "
                f"which is the newest. arena took {one_line(newest.attempt.source)}. All are kept: "
                "see `arena roster --history`."
            )
