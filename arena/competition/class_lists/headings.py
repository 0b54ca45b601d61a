"""Recognise the headings of a class list's columns, in the most common languages."""

import re
import unicodedata
from typing import Literal

Role = Literal[
    "name",
    "first",
    "infix",
    "last",
    "second last",
    "email",
    "student",
    "login",
    "canvas",
    "github",
    "team",
    "role",
    "ids",
]
"""What a column holds. `student` is a student's number, and `ids` is arena's own `all_ids`."""

# Without accents, spaces and punctuation. Beside a column of first or last names, a `name` is the
# other part: German and French use it for the last name, and Spanish and Italian for the first.
_HEADINGS: dict[Role, str] = {
    "name": "name names fullname student students studentname studentnames "
    "displayname participant participants entrant entrants player players person people "
    "vollstandigername teilnehmer teilnehmerin schuler nom noms nomcomplet eleve etudiant nombre "
    "nombres nombrecompleto alumno estudiante nome nomecompleto aluno studente naam volledigenaam "
    "yourname whatisyourname namn navn nimi фио 姓名 氏名 名前 이름",
    "first": "first firstname givenname givennames forename vorname prenom voornaam fornamn "
    "fornavn etunimi imie jmeno имя 名",
    "last": "last lastname surname familyname nachname familienname nomdefamille apellido "
    "apellidos cognome sobrenome apelido achternaam efternamn etternavn efternavn sukunimi "
    "nazwisko prijmeni фамилия 姓 apellido1 primerapellido",
    "infix": "tussenvoegsel tussenvoegsels",
    "second last": "apellido2 segundoapellido",
    "email": "email emailaddress mail emailadresse emailadres courriel adressedecourriel "
    "adresseemail correo correoelectronico direcciondecorreo indirizzoemail enderecodeemail",
    "student": "id sid studentid studentnumber studentno idnumber sisuserid userid orgdefinedid "
    "idnummer matrikelnummer numerodidentification numerodeid codiceidentificativo "
    "numerodeidentificacao studentnummer",
    "login": "login loginid sisloginid username netid anmeldename benutzername nomdutilisateur "
    "nombredeusuario identificacaodeusuario gebruikersnaam",
    "canvas": "canvasuserid canvasid",
    "github": "github githubusername githublogin",
    # `Group` alone is left out, since a course's groups are more often classes than teams.
    "team": "team teamname teams equipe equipo squadra groupname",
    "role": "role",
    "ids": "allids",
}


def _key(heading: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", heading.casefold()))


_ROLES = {_key(word): role for role, words in _HEADINGS.items() for word in words.split()}


def role_of(heading: str) -> Role | None:
    return _ROLES.get(_key(heading[:100]))
