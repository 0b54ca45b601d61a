"""The `arena roster` command."""

from pathlib import Path
from typing import Annotated

from arena.cli import options
from arena.cli.options import flag, with_value
from arena.cli.terminal import Display, echo, echo_csv
from arena.common.errors import InputError
from arena.common.text import join_words

Pair = tuple[str, str] | None
Names = list[str] | None


def roster(
    folder: options.Competition,
    from_file: Annotated[
        Path | None,
        with_value("FILE", "Add a course system's class list, or a typed one.", "--from"),
    ] = None,
    add_doubtful: options.AddDoubtful = False,
    rename: Annotated[Pair, with_value("OLD NEW", "Change the name of a person or a team.")] = None,
    merge: Annotated[
        Pair, with_value("KEEP OTHER", "Make two rows one person. The newer entry plays.")
    ] = None,
    team: Annotated[
        Pair, with_value("TEAM NAME", "Put a person in a team. With - for TEAM, in none.")
    ] = None,
    withdraw: Annotated[Names, with_value("NAME", "Take an entry out of play. Repeatable.")] = None,
    restore: Annotated[
        Names, with_value("NAME", "Undo --withdraw, --remove or --merge. Repeatable.")
    ] = None,
    remove: Annotated[Names, with_value("NAME", "Take a row off the roster. Repeatable.")] = None,
    history: Annotated[bool, flag("--history", "Print every submission instead.")] = False,
    dry_run: Annotated[
        bool, flag("--dry-run", "Print the roster as it would be, and change nothing.")
    ] = False,
) -> None:
    """Print a competition's people as CSV, or change them."""
    from arena.competition.roster import commands, questions, table

    actions = {"--from": from_file, "--rename": rename, "--merge": merge, "--team": team}
    lists = {"--withdraw": withdraw, "--restore": restore, "--remove": remove}
    given = [name for name, value in (actions | lists | {"--history": history}).items() if value]
    if len(given) > 1:
        raise InputError(f"Give {join_words(given)} in separate commands.")
    options.refuse_repeated(*actions)
    if add_doubtful and not from_file:
        raise InputError("--add-doubtful is for the people of a list. Add --from and its file.")
    progress = Display()
    listed = commands.read_list(from_file, progress) if from_file else None
    only_looks = given in ([], ["--history"]) and commands.is_read_only(folder)
    with commands.editing(folder, dry_run or only_looks) as people:
        done = [commands.add(people, listed, add_doubtful, progress)] if listed else []
        done += [commands.rename(people, *rename)] if rename else []
        done += [commands.merge(people, *merge)] if merge else []
        done += [commands.set_team(people, *team)] if team else []
        done += [commands.withdraw(people, name) for name in withdraw or ()]
        done += [commands.restore(people, name) for name in restore or ()]
        done += [commands.remove(people, name) for name in remove or ()]
    if done and dry_run:
        echo_csv(table.people_csv(table.list_rows(people)))
        progress.say("That is how the roster would be. Nothing was changed.")
    elif done:
        echo("\n".join(done))
    elif history:
        echo_csv(table.history_csv(people))
    else:
        echo_csv(table.people_csv(table.list_rows(people)))
        if doubts := questions.about_unmatched(people, people.participants()):
            progress.warn(doubts)
