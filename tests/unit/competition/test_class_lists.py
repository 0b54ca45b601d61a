import csv
import io

import openpyxl
import pytest
import sample_bots
from helpers import write
from hypothesis import given, settings
from hypothesis import strategies as st
from rosters import CUP, add_list, people

from arena.common.errors import InputError
from arena.common.text import spreadsheet_csv
from arena.competition import class_lists, create
from arena.competition.roster.identity import ids_of

ZOE, BO = "Zoë Ng", "Bo van Roe"
MAIL = "email:z@example.org"


pytestmark = pytest.mark.usefixtures("home")


def read(saved):
    return class_lists.read(write("list.txt", saved))


def workbook(*sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


def save_as(form, text):
    rows = list(csv.reader(io.StringIO(text)))
    if form == "xlsx":
        return workbook(
            [[int(cell) if cell.isdigit() else cell or None for cell in r] for r in rows]
        )
    separator, encoding = {
        "csv": (",", "utf-8-sig"),
        "semicolons": (";", "cp1252"),
        "tabs": ("\t", "utf-16"),
    }[form]
    csv.writer(saved := io.StringIO(), delimiter=separator).writerows(rows)
    return saved.getvalue().encode(encoding)


TABLES = {
    "Canvas's gradebook": (
        "Student,ID,SIS User ID,SIS Login ID,Section,Hearts (501)\n,,,,,Manual Posting\n"
        '    Points Possible,,,,,100.00\n"Ng, Zoë",11,901,ZNg,A,\n"van Roe, Bo",12,902,bo,A,\n'
        f'"Student, Test",19,,{"0a" * 20},A,',
        "canvas:11 student:901 login:zng",
    ),
    "Canvas's gradebook, rearranged": (
        'section,sis login id,student,id\nA,zng,"Ng, Zoë",11.0\nA,bo,"van Roe, Bo",12.0',
        "canvas:11 login:zng",
    ),
    "a rearranged worksheet with a total": (
        "Email address,Full name,Identifier\nz@example.org,Zoë Ng,Participant 702\n"
        "b@example.org,Bo van Roe,Participant 703\n,Total,2",
        f"moodle:702 {MAIL}",
    ),
    "Canvas's split names": (
        "LastName,FirstName,ID,SIS Login ID,Section\nNg,Zoë,11,zng,A\nvan Roe,Bo,12,bo,A",
        "canvas:11 login:zng",
    ),
    "Canvas's groups, translated": (
        "nev,canvas_user_id,user_id,login_id,szakaszok,group_name\n"
        '"Ng, Zoë",11,901,zng,A,Owls\n"van Roe, Bo",12,902,bo,A,',
        "canvas:11 student:901 login:zng",
    ),
    "Moodle's worksheet in German": (
        "ID,Vollständiger Name,E-Mail-Adresse,Status,Bewertung\n"
        "Teilnehmer/in702,Zoë Ng,z@example.org,Abgegeben,\n"
        "Teilnehmer/in703,Bo van Roe,b@example.org,Abgegeben,",
        f"moodle:702 {MAIL}",
    ),
    "Moodle's worksheet in an unknown language": (
        "Azonosito,Teljes nev,Levelcim,Allapot,Pont\n"
        "Resztvevo 702,Zoë Ng,z@example.org,Leadva,\n"
        "Resztvevo 703,Bo van Roe,b@example.org,Leadva,",
        f"moodle:702 {MAIL}",
    ),
    "Moodle's participants in French": (
        "Prénom,Nom,Adresse de courriel,Groupes\n"
        "Zoë,Ng,z@example.org,A\nBo,van Roe,b@example.org,A",
        MAIL,
    ),
    "Moodle's grades in Spanish": (
        "Nombre,Apellido(s),Número de ID,Dirección de correo\n"
        "Zoë,Ng,901,z@example.org\nBo,van Roe,902,b@example.org",
        f"student:901 {MAIL}",
    ),
    "Moodle's participants in an unknown language": (
        "Keresztnev,Vezeteknev,Levelcim,Csoportok\n"
        "Zoë,Ng,z@example.org,\nBo,van Roe,b@example.org,",
        MAIL,
    ),
    "Blackboard": (
        "Last Name,First Name,Username,Student ID\nNg,Zoë,zng,901\nvan Roe,Bo,bo,902\n"
        "Doe_PreviewUser,Jo,jdoe_previewuser,",
        "student:901 login:zng",
    ),
    "Blackboard in an unknown language": (
        "Soyadi,Adi,Kullanici,Kimlik,Hearts [Toplam: 100] |600001\nNg,Zoë,zng,901,\n"
        "van Roe,Bo,bo,902,",
        "student:901 login:zng",
    ),
    "Brightspace": (
        "OrgDefinedId,Username,Last Name,First Name,Email,End-of-Line Indicator\n"
        "#901,#zng,Ng,Zoë,z@example.org,#\n#902,#bo,_,Bo van Roe,,#",
        f"student:901 login:zng {MAIL}",
    ),
    "Brightspace in an unknown language": (
        "Kod,Felhasznalo,Vezeteknev,Keresztnev,Vege\n#901,#zng,Ng,Zoë,#\n#902,#bo,van Roe,Bo,#",
        "student:901 login:zng",
    ),
    "a title and blank rows": (
        "Class 7a,,\n,,\nNo.,Name,E-mail\n1,Zoë Ng,z@example.org\n,,\n2,Bo van Roe,",
        MAIL,
    ),
    "a teacher's name above the headings": (
        "Name:,Ms Roy\nClass:,10b\n,\nLast name,First name\nNg,Zoë\nvan Roe,Bo\nTotal,2",
        "",
    ),
    "sections and totals": (
        "Name,Email,Mark\nSection 1,,\nZoë Ng,z@example.org,1\nBo van Roe,b@example.org,3\n"
        "Average,,2\n2 students,,",
        MAIL,
    ),
    "a teacher's own ids and sections": (
        "Name,ID,Section\nZoë Ng,900001,A\nBo van Roe,,A",
        "student:900001",
    ),
    "Dutch names": ("Voornaam,Tussenvoegsel,Achternaam\nZoë,,Ng\nBo,van,Roe", ""),
    "Spanish names": ("Nombre,Apellido 1,Apellido 2\nZoë,Ng,\nBo,van,Roe", ""),
    "a shortened worksheet": (
        "Identifier,Full name,Email address\nParticipant 702,Zoë Ng,z@example.org\n"
        "Participant 703,Bo van Roe,b@example.org",
        f"moodle:702 {MAIL}",
    ),
    "no headings": ("Zoë Ng,z@example.org\nBo van Roe,b@example.org", MAIL),
    "no headings, and two parts": ("Zoë,Ng,z@example.org\nBo,van Roe,b@example.org", MAIL),
    "no headings, and a class": ("Zoë Ng,7a,z@example.org\nBo van Roe,7a,b@example.org", MAIL),
    "a name and a note": ("Name,Remarks\nZoë Ng,new\nBo van Roe,", ""),
    "one column": ("Hearts\nStudent name\nZoë Ng\nBo van Roe", ""),
}


@pytest.mark.parametrize("form", ["csv", "semicolons", "tabs", "xlsx"])
@pytest.mark.parametrize("table", TABLES)
def test_a_table_gives_the_same_people_however_it_is_saved(table, form):
    text, ids = TABLES[table]
    found = read(save_as(form, text)).people
    assert [each.name for each in found] == [ZOE, BO]
    assert " ".join(ids_of(found[0])) == ids


def test_what_was_understood_is_told():
    assert "save it as CSV UTF-8" in read("Łukasz".encode("cp1250")).columns[-1]
    found = read(TABLES["Canvas's groups, translated"][0] + "\nnobody,,,,,")
    assert found.columns[0] == "name from `nev`" and found.columns[-1] == "team from `group_name`"
    assert (found.skipped, [each.team for each in found.people]) == (["nobody"], ["Owls", ""])


@pytest.mark.parametrize(
    "saved",
    [
        "Zoë Ng\nLee, Ann\n".encode(),
        "Zoë Ng\r\n\r\n  Lee, Ann ".encode("utf-8-sig"),
        "Zoë Ng\rLee, Ann\r".encode("utf-16"),
        'Name\r\nZoë Ng\r\n"Lee, Ann"\r\n'.encode("cp1252"),
        "```\nZoë Ng\nLee, Ann\n```\n",
        'sep=;\n# class 7\n"Zoë Ng";;\n"Lee, Ann";;\n;;\n',
        "Class 7a:\n1. Zoë Ng\n2. Lee, Ann\n",
        "CS1\n\nSection A\n1.\tZoë Ng\n2.\tLee, Ann\nTotal: 2\n",
        "CS1 class list\n\nZoë Ng\nLee, Ann\nTotal: 2\n",
        "To: Zoë Ng <z@example.org>\nCc: Lee, Ann <a@example.org>\n",
        "- Zoë Ng\n- Lee, Ann\n",
        "Zoë Ng; Lee, Ann",
        "Zoë Ng <z@example.org>\nLee, Ann (a@example.org)\n",
        "Zoë Ng, z@example.org\nLee, Ann\n",
        'Zoë Ng <z@example.org>; "Lee, Ann" <a@example.org>',
        'Zoë Ng <z@example.org>, "Lee, Ann" <a@example.org>,\n',
    ],
)
def test_a_typed_list_is_read_in_any_common_encoding_and_layout(saved):
    assert [each.name for each in read(saved).people] == ["Zoë Ng", "Lee, Ann"]


@pytest.mark.parametrize(
    ("saved", "names"),
    [
        ("# teams\n#1 Fans\n", ["#1 Fans"]),
        ("Ann, Bo, Cy", ["Ann", "Bo", "Cy"]),
        ("Lee, Ann\nRoe, Bo\n", ["Lee, Ann", "Roe, Bo"]),
        ("Student, Ann\nRoe, Bo\n", ["Student, Ann", "Roe, Bo"]),
        ("Roe,Student,r@example.org\nLee,Student,l@example.org", ["Roe Student", "Lee Student"]),
        ("Roe, Student\nLee, Student", ["Roe, Student", "Lee, Student"]),
        ("1. FC Köln\n1. FC Ulm\nOwls", ["1. FC Köln", "1. FC Ulm", "Owls"]),
        ("Sum\nMean Machines\nTotal Eclipse", ["Sum", "Mean Machines", "Total Eclipse"]),
        ("first name,last name\nSum,Lee\nAnn,Mean", ["Sum Lee", "Ann Mean"]),
        ("1. Ann\n2. Bo\n3.Cy\nDi", ["Ann", "Bo", "Cy", "Di"]),
        ("name,id\nSum,900001", ["Sum"]),
        ("Team\nOwls\nWrens", ["Owls", "Wrens"]),
        ("ann@example.org\nbo@example.org", ["ann", "bo"]),
        ("Ann\nBo\nNom\nCy", ["Ann", "Bo", "Nom", "Cy"]),
    ],
)
def test_a_name_is_not_taken_for_something_else(saved, names):
    assert [each.name for each in read(saved).people] == names


def test_arenas_own_tables_add_nobody_and_lose_no_id():
    create.create_competition(CUP)
    add_list('Student,ID,SIS User ID,Section\n"Ng, Zoë",11,007,A\n"Ng, Zoë",12,008,A')
    before = people()
    add_list(
        write(
            "a.csv", spreadsheet_csv([[*before["Zoë Ng (11)"]], *map(dict.values, before.values())])
        )
    )
    add_list("name,link\nZoë Ng (11),https://hearts.example.org/join/abc\n")
    assert people() == before


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (b"", "names nobody"),
        (b"name,email\n", "names nobody"),
        (sample_bots.zipped({"bot.py": ""}), "arena import"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "Save it as CSV"),
        (workbook([["Ann"]], [["Bo"]]), "several sheets"),
        (b"a\n" * 5_000_000, "limit of 8 MB"),
        (b"a\n" * 6000, "limit of 5,000 rows"),
        (b"a@b.org " * 20_001, "limit of 20,000 addresses"),
        (b"a\n" * 2001, "limit of 2,000 people"),
        (b"Ann,Lee\nBo,Roe\n", "no headings say what they hold"),
        (b"a,b,c\nAnn,Lee,Owls\nBo,Roe,Wrens\n", "which of `a`, `b` and `c` has the names"),
        (b"Name,Student\nOwls,Ann Lee\n", "both `Name` and `Student`"),
        (b"Ann Lee, Bo Roe, Cy Fox,\nDi Day, Ed Elk\n", "one name or several"),
        (b"Owls: Ann Lee, Bo Roe\nWrens: Cy Fox\n", "one name or several"),
        (b"| Name |\n|---|\n| Ann |\n", "several columns"),
        (b"<html><table>\n<tr><td>Ann</td></tr>", "Save it as CSV"),
        (b'name,email\n"Ann Lee,a@example.org\nBo,b@example.org\n', "no closing quote"),
        (b"name,email\nLee, Bo,b@example.org\n", "more cells than the headings"),
        (b"name,id\n,7\n", "the row `7` has no name"),
        (b'"Ann\nLee"\n', "no closing quote"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_ambiguous_or_no_list_is_refused_with_the_cause(saved, message):
    with pytest.raises(InputError, match=f"list.txt can't be used as a class list: .*{message}"):
        read(saved)


CELLS = [
    "",
    "Name",
    "ID",
    "Section",
    "first",
    "Ann",
    "Lee, A",
    '"',
    "#",
    "7",
    "P 7",
    "a@b.org",
    "team",
]


@settings(max_examples=300)
@given(st.lists(st.lists(st.sampled_from(CELLS), max_size=6), max_size=4), st.sampled_from(",;\t"))
def test_any_table_gives_named_people_or_a_message(rows, separator):
    try:
        found = read("\n".join(map(separator.join, rows)))
    except InputError as error:
        assert "can't be used as a class list" in str(error)
    else:
        assert all(each.name for each in found.people)
