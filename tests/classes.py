"""Generates a class of students, and writes its hand-ins as each LMS exports them."""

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
        who = "".join(filter(str.isalnum, name.lower())) + "_LATE" * id.endswith("7")
        for file, text in hand_in.items():
            stem, dot, suffix = file.partition(".")
            resubmission_suffix = "-2" * (int(id) % 4 == 1 and file != "w-1.txt")
            files[
                f"{who}_{id}_{first_file + len(files)}_{stem}{resubmission_suffix}{dot}{suffix}"
            ] = text
    return write(folder / "submissions.zip", sample_bots.zipped(files))


def moodle(folder, everyone):
    files = {}
    for id, name, hand_in, _ in everyone:
        prefix = f"{name}_{id}_assignsubmission_file" + ["/", "_/", "_"][int(id) % 3]
        files |= {prefix + file: text for file, text in hand_in.items()}
        files[f"{name}_{id}_assignsubmission_onlinetext_/onlinetext.html"] = "<p>Here it is.</p>"
    return write(folder / "CS1-Hearts-42.zip", sample_bots.zipped(files))


def classroom(folder, everyone):
    shutil.rmtree(folder / "hearts-bot-submissions", ignore_errors=True)
    for id, _, hand_in, _ in everyone:
        common = {".git/HEAD": "ref: refs/heads/main", ".github/a.yml": "", "README.md": "# Hearts"}
        sample_bots.save(
            common | hand_in, folder / "hearts-bot-submissions", f"hearts-bot-user-{id}"
        )
    return folder / "hearts-bot-submissions"


FORMS = {"Canvas": canvas, "Moodle": moodle, "GitHub Classroom": classroom}
