import pytest

from strongroom_core.search.names import searched_name, typed_words, words_in_name
from strongroom_core.search.query import parse


@pytest.mark.parametrize(
    ("query", "name", "found"),
    [
        ("the boathouse leases", "Boathouse lease 2025.pdf", "boathouse leases"),
        ("Marlowe", "Marlowe Bridge/notes.txt", "marlowe"),
        ("American Water Works' debt", "AMERICANWATERWORKS_2020_10K.pdf", "american water works"),
        ("Bank of America 10-K", "BANKOFAMERICA_10K.pdf", "bank america 10 k"),
        ("CVS or Lockheed", "CVSHEALTH/LOCKHEEDMARTIN.pdf", "cvs lockheed"),
        ("pump manual v2", "PumpManual_v2.docx", "pump manual v2"),
        ("3M in FY2018", "3M_2018.pdf", "3m fy2018"),
        ("FY22 Q2", "AMCOR_2022Q2.pdf", "fy22 q2"),
        ("2022", "Budget FY22.xlsx", "2022"),
        ("QX204", "qx-204.pdf", "qx204"),
        ("QX-204", "QX204.pdf", "qx 204"),
        ("invoice 42", "mail.zip!/Invoice-0042.pdf", "invoice 42"),
        ("notes.txt", "notes.txt", "notes txt"),
        ("boat*", "Boathouse.pdf", "boat"),
        ("Größe", "GROSSE.txt", "grosse"),
        ("水泵", "检查水泵.pdf", "水 泵"),
        ("泵水", "检查水泵.pdf", ""),
        ("pdf", "lease.pdf", ""),
        ("3M", "chapter 3.pdf", ""),
        ("lease port", "release/portfolio.pdf", ""),
        ("pump -draft", "draft.pdf", ""),
    ],
)
def test_the_words_that_a_name_has(query, name, found):
    assert words_in_name(typed_words(parse(query)), name) == found.split()


@pytest.mark.parametrize(
    ("path", "source", "name"),
    [
        ("/home/ann/Yard/Bridge/a.zip!/b.txt", "/home/ann/Yard", "Yard/Bridge/a.zip!/b.txt"),
        (r"C:\Users\ann\Yard\b.txt", r"C:\Users\ann\Yard", "Yard/b.txt"),
        (r"D:\Yard\b.txt", "D:\\", "D:/Yard/b.txt"),
        ("/home/ann/b.txt", "/home/ann/b.txt", "b.txt"),
        (r"C:\Users\bob\Yard\b.txt", "/packs/yard.pack", "Yard/b.txt"),
    ],
)
def test_a_name_starts_at_its_source(path, source, name):
    assert searched_name(path, source) == name
