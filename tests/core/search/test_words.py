"""Inflection, compounds, umlauts and numbers: what is found is what is marked."""

from pathlib import Path

import pytest

from strongroom_core.base.paths import Paths
from strongroom_core.runtime import Runtime

GERMAN = "Die Anlage wird von uns geprüft, und der Bericht ist nicht für alle bestimmt. " * 14
DOCUMENTS = {
    "key": "Der Schlüssel liegt beim Pförtner.",
    "insurance": "Die Gebäudeversicherung wurde im Mai verlängert.",
    "premium": "Der Krankenversicherungsbeitrag wird erhöht.",
    "cellar": "Der Heizungskeller ist abgeschlossen.",
    "central": "Die Zentralheizung ist neu.",
    "halves": "Wir bitten um die Wartung der Aufzüge.",
    "bills": "Mahnungen bezahlt",
    "table": f"{GERMAN}\n\n# 2\n\nVerträge\t4\nKabel\t7",
    "krueger": "Please call Mr Krueger about the true colour.",
    "mueller": "The report by Müller is on the shelf, with the Tru and Blu sets.",
    "war": "The die was cast in the war, and the dates were set.",
    "french": "Les tuyaux ont été remplacés en mars.",
    "spanish": "Las luces eléctricas están revisadas.",
    "italian": "I contratti sono stati firmati.",
    "dutch": "De facturen van het ziekenhuisbestuur zijn betaald.",
    "polish": "Kopia umowy leży w zamku.",
    "turkish": "Bu sözleşmenin süresi doldu.",
    "russian": "Ремонт станка завершён, каналы чисты.",
    "greek": "Οι αντλίες είναι νέες.",
    "hebrew": "בדקנו את המשאבה ובצינורות אתמול",
    "arabic": "فحص المهندس والمضخات اليوم",
    "iban": "Pay to NL20 TEST 0417 1643 55 EUR by Friday.",
    "joined": "Account BE71096123456769 is closed.",
    "padded": "Invoice INV-0005831 is overdue, and so is number 774.",
    "dollars": "The total is $18,450.00 net.",
    "euros": "It cost 27.310,50 or 1\u202f250\u202f000 or 64'200 or 3,84,500 or ٩٢٬٦٠٠ then.",
    "plain": "We sold 96120 units at 1.5 each, in 2.05 days.",
    "cells": "Rows | More\n--|--\n61 | 725\n83,125,000 | x",
    "phone": "Call +49 (0)30 123 4567 or (555) 867-5309 or +442079460958.",
    "date": "Signed on 1/11/2025 in room 15.",
    "cell": "Due\t2024-08-17\nPaid\t2024-08-19",
    "prose": "Shipped on March 23rd, 2019 and sold on 24 Aug 2024.",
}
# What is typed, and what is marked in each document that is found.
CASES = {
    "Schluessel": {"key": "Schlüssel"},
    "Krüger": {"krueger": "Krueger"},
    "Mueller": {"mueller": "Müller"},
    '"Mr Krüger"': {"krueger": "Mr Krueger"},
    '"by Mueller"': {"mueller": "by Müller"},
    "Schluess*": {"key": "Schlüssel"},
    "true": {"krueger": "true"},
    "blue": {},
    "data": {},
    "Versicherung": {"insurance": "Gebäudeversicherung", "premium": "Krankenversicherungsbeitrag"},
    "Heizungen": {"cellar": "Heizungskeller", "central": "Zentralheizung"},
    "Aufzugswartung": {"halves": "Wartung Aufzüge"},
    "Mahnung": {"bills": "Mahnungen"},
    '"Mahnung"': {},
    "Vertrag": {"table": "Verträge"},
    "Wo ist der Pförtner?": {"key": "Pförtner"},
    "cast die": {"war": "die cast", "insurance": "Die", "central": "Die", "halves": "die"}
    | {"table": "Die Die Die Die"},
    "tuyau": {"french": "tuyaux"},
    "eléctrico": {"spanish": "eléctricas"},
    "luz": {"spanish": "luces"},
    "contratto": {"italian": "contratti"},
    "factuur": {"dutch": "facturen"},
    "bestuur": {"dutch": "ziekenhuisbestuur"},
    "umowa": {"polish": "umowy"},
    "zamek": {"polish": "zamku"},
    "sözleşme": {"turkish": "sözleşmenin"},
    "станок": {"russian": "станка"},
    "канал": {"russian": "каналы"},
    "αντλία": {"greek": "αντλίες"},
    "משאבה": {"hebrew": "המשאבה"},
    "הצינור": {"hebrew": "ובצינורות"},
    "مضخة": {"arabic": "والمضخات"},
    "NL20TEST0417164355": {"iban": "NL20 TEST 0417 1643 55"},
    "BE71 0961 2345 6769": {"joined": "BE71096123456769"},
    '"account BE71 0961 2345 6769 is"': {"joined": "Account BE71096123456769 is"},
    "5831": {"padded": "0005831"},
    "INV5831": {"padded": "INV-0005831"},
    '"INV-5831"': {"padded": "INV-0005831"},
    "000774": {"padded": "774"},
    "18450": {"dollars": "18,450.00"},
    "18.450": {"dollars": "18,450.00"},
    '"is 18450 net"': {"dollars": "is $18,450.00 net"},
    '"was 18450 net"': {},
    "27310": {"euros": "27.310"},
    "1,250,000": {"euros": "1 250 000"},
    "64200": {"euros": "64'200"},
    "384500": {"euros": "3,84,500"},
    "92600": {"euros": "٩٢٬٦٠٠"},
    "96,120.00": {"plain": "96120"},
    "96 120": {"plain": "96120"},
    '"sold 96,120 units"': {"plain": "sold 96120 units"},
    "15": {"date": "15"},
    "205": {},
    "61725": {},
    "83125": {},
    "0301234567": {"phone": "49 (0)30 123 4567"},
    "5558675309": {"phone": "555) 867-5309"},
    "020 7946 0958": {"phone": "442079460958", "iban": "20"},
    '"11/1/2025"': {},
    '"17 August 2024"': {"cell": "2024-08-17"},
    '"Aug 19, 2024"': {"cell": "2024-08-19"},
    '"17.08.2024"': {"cell": "2024-08-17"},
    '"18 August 2024"': {},
    '"2019-03-23"': {"prose": "March 23rd, 2019"},
    '"sold on 8/24/2024"': {"prose": "sold on 24 Aug 2024"},
}


@pytest.fixture(scope="module")
def search(tmp_path_factory):
    folder, home = tmp_path_factory.mktemp("files"), tmp_path_factory.mktemp("home")
    for number, text in enumerate(DOCUMENTS.values()):
        (folder / f"q{'z' * number}.md").write_text(text, encoding="utf-8")
    with Runtime(Paths(home, home / "policy.toml")) as runtime:
        runtime.library.add(folder)
        runtime.library.refresh()
        yield runtime.search


def name_of(path):
    return list(DOCUMENTS)[Path(path).stem.count("z")]


def marked(search, query, **options):
    return {
        name_of(hit.passage.path): " ".join(hit.snippet[start:end] for start, end in hit.marks)
        for hit in search.find(query, mode="keyword", **options).hits
    }


def test_what_is_found_is_marked(search):
    assert {query: marked(search, query) for query in CASES} == CASES


def test_it_is_found_while_it_is_typed_too(search):
    for query, expected in CASES.items():
        assert marked(search, query, typing=True).keys() >= expected.keys(), query


def test_a_list_of_documents_has_the_same(search):
    cases = {query: set(found) for query, found in CASES.items()} | {"cast die": {"war"}}
    cases["020 7946 0958"] = {"phone"}
    assert {
        query: {name_of(row.path) for row in search.documents(query)} for query in cases
    } == cases


def test_the_pieces_of_a_number_are_not_reported_missing(search):
    assert search.find("BE71 0961 2345 6769", mode="keyword").missing == ()


def test_a_long_text_is_marked_in_the_language_of_each_part(search):
    english = "The dates of the visit were set by the board.\n" * 60
    text = f"{english}\n{'Il dato non è nella tabella, ma gli altri sono qui. ' * 25}\n{english}"
    assert {text[start:end] for start, end in search.marks("dati", text[:2700])} == set()
    assert "dato" in {text[start:end] for start, end in search.marks("dati", text)}
