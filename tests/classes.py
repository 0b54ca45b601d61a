"""Generates a class of students, and writes its hand-ins as each LMS exports them."""

import json
import shutil

import sample_bots
from helpers import write

PLAIN = sample_bots.python()
WITH_HELPER = sample_bots.python(
    top="import helper; assert helper.NUMBER == int(open('w-1.txt').read())"
)
WITH_MANIFEST = {
    "owl/bot.yaml": "name: mybot\nauthor: Somebody Else\nrun: python go.py",
    "owl/go.py": PLAIN,
}
# Each hand-in is its files, and the reason why it can't play, if any.
WORKING = [
    ({"bot.py": PLAIN}, ""),
    ({"bot.py": WITH_HELPER, "helper.py": "NUMBER = 7", "w-1.txt": "7", "report.pdf": "%PDF"}, ""),
    ({"owl.zip": sample_bots.zipped(WITH_MANIFEST | {"__MACOSX/._owl": ""})}, ""),
    ({"owl.tar.gz": sample_bots.tarred(WITH_MANIFEST), "report.docx": "PK"}, ""),
    ({"bot.yaml.txt": "name: mybot\r\nrun: python A.py\r\n", "a.py": PLAIN, "b.py": PLAIN}, ""),
    ({"random.py": PLAIN}, ""),
]
BROKEN = {
    10: ({"Untitled.ipynb": "{}"}, "is a notebook"),
    20: ({"bot.py": "def broken(:"}, "SyntaxError"),
    30: ({"report.pdf": "%PDF"}, "no program"),
    40: ({"bot.zip": sample_bots.zipped(WITH_MANIFEST)[:50]}, "damaged"),
    50: ({"bot.zip": sample_bots.zipped(WITH_MANIFEST | {"../../escape": ""})}, "outside the zip"),
}
ODD_NAMES = {0: "Same Name", 1: "Same Name", 2: "Zoë Ångström", 3: "学生 三", 4: "Moon", 5: "=Sum"}


def people(size):
    """Return each student's id, name, files, and the reason why they can't play, if any."""
    return [
        (
            str(7000 + n),
            ODD_NAMES.get(n, f"Student N{n}"),
            *BROKEN.get(n, WORKING[n % len(WORKING)]),
        )
        for n in range(size)
    ]


def canvas(folder, everyone, first_file=900_000):
    files = {}
    for id, name, hand_in, _ in everyone:
        sortable = "".join(reversed(name.lower().partition(" ")))
        who = "".join(filter(str.isalnum, sortable)) + "_LATE" * id.endswith("7")
        for file, text in hand_in.items():
            stem, dot, suffix = file.partition(".")
            resubmission_suffix = "-2" * (int(id) % 4 == 1 and file != "w-1.txt")
            files[
                f"{who}_{id}_{first_file + len(files)}_{stem}{resubmission_suffix}{dot}{suffix}"
            ] = text
    return write(folder / "submissions.zip", sample_bots.zipped(files))


def moodle(folder, everyone, day=0):
    files = {}
    for id, name, hand_in, _ in everyone:
        prefix = f"{name}_{id}_assignsubmission_file" + ["/", "_/", "_"][int(id) % 3]
        files |= {prefix + file: text for file, text in hand_in.items()}
        files[f"{name}_{id}_assignsubmission_onlinetext_/onlinetext.html"] = "<p>Here it is.</p>"
    date = (2026, 10, day, 9, 0, 0) if day else (1980, 1, 1, 0, 0, 0)
    return write(folder / "CS1-Hearts-42.zip", sample_bots.zipped(files, date))


def classroom(folder, everyone):
    shutil.rmtree(folder / "hearts-bot-submissions", ignore_errors=True)
    for id, _, hand_in, _ in everyone:
        common = {".git/HEAD": "ref: refs/heads/main", ".github/a.yml": "", "README.md": "# Hearts"}
        sample_bots.save(
            common | hand_in, folder / "hearts-bot-submissions", f"hearts-bot-user-{id}"
        )
    return folder / "hearts-bot-submissions"


def blackboard(folder, everyone, day=5):
    files = {}
    for id, name, hand_in, _ in everyone:
        prefix = f"Hearts_bot_s_{id}_attempt_2026-10-{day:02}-09-15-02"
        files[f"{prefix}.txt"] = f"Name: {name} (s_{id})\nAssignment: Hearts_bot\n"
        files |= {f"{prefix}_{file}": text for file, text in hand_in.items()}
    return write(folder / "gradebook_CS1.zip", sample_bots.zipped(files))


def brightspace(folder, everyone, day=5):
    files = {"index.html": ""}
    for id, name, hand_in, _ in everyone:
        prefix = f"{id}-88001 - {name} - Oct {day}, 2026 915 AM" + ["/", " - "][int(id) % 2]
        files |= {prefix + file: text for file, text in hand_in.items()}
    return write(folder / "Hearts Download.zip", sample_bots.zipped(files))


def gradescope(folder, everyone, day=5):
    """Write an export. Several people with the very same `hand_in` object are one group."""
    files, lines, groups = {}, ["---"], {}
    for person in everyone:
        groups.setdefault(id(person[2]), []).append(person)
    for number, group in enumerate(groups.values(), 1000 * day):
        lines += [f"submission_{number}:", "  :submitters:"]
        for sid, name, *_ in group:
            lines += [f"  - :name: {json.dumps(name)}", f"    :sid: '9{sid}'"]
            lines += [f"    :email: s{sid}@example.org"]
        lines += [f"  :created_at: 2026-10-{day:02} 13:15:02.938335000 Z", "  :history:"]
        lines += ["  - :submitters: []", "    :created_at: 2026-11-30 00:00:00.0 Z", "..."]
        files |= {f"submission_{number}/{file}": text for file, text in group[0][2].items()}
    files["submission_metadata.yml"] = "\n".join(lines)
    export = {f"assignment_1_export/{path}": text for path, text in files.items()}
    return write(folder / "submissions.zip", sample_bots.zipped(export))


def _gradescope_alone(folder, everyone, day=5):
    return gradescope(folder, [(*each[:2], dict(each[2]), "") for each in everyone], day)


FORMS = {
    "Canvas": canvas,
    "Moodle": moodle,
    "Blackboard": blackboard,
    "Brightspace": brightspace,
    "Gradescope": _gradescope_alone,
    "GitHub Classroom": classroom,
}


def class_list(form, folder, everyone):
    """Write the list that this system exports. `moodle-worksheet` is Moodle's other list."""
    header, line, encoding = {
        "Canvas": (
            "Student,ID,SIS User ID,SIS Login ID,Section\n    Points Possible,,,,",
            '"{last}, {first}",{id},9{id},s_{id},Section 1',
            "utf-8",
        ),
        "Moodle": (
            '"First name","Last name","Email address",Groups',
            "{first},{last},s{id}@example.org,Tuesday",
            "utf-8-sig",
        ),
        "moodle-worksheet": (
            'Identifier,"Full name","Email address",Status,Grade',
            '"Participant {id}","{first} {last}",s{id}@example.org,Submitted,',
            "utf-8-sig",
        ),
        "Blackboard": (
            '"Last Name"\t"First Name"\t"Username"\t"Student ID"',
            '"{last}"\t"{first}"\t"s_{id}"\t"9{id}"',
            "utf-16",
        ),
        "Brightspace": (
            "OrgDefinedId,Username,Last Name,First Name,Email,End-of-Line Indicator",
            "#9{id},#s_{id},{last},{first},s{id}@example.org,#",
            "utf-8",
        ),
        "Gradescope": (
            "First Name,Last Name,SID,Email,Role\nThe,Teacher,,t@example.org,Instructor",
            "{first},{last},9{id},s{id}@example.org,Student",
            "utf-8",
        ),
    }[form]
    lines = [header]
    for id, name, *_ in everyone:
        first, _, last = name.partition(" ")
        lines.append(line.format(id=id, first=first, last=last))
    return write(folder / "list.csv", "\r\n".join(lines).encode(encoding))
