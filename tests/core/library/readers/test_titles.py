import pytest

from strongroom_core.library.readers.titles import title_of

STAND_INS = """
0000320187-22-000038 | nke-20220531 | {3F2504E0-4F89-11D3-9A0C-0305E82C3301} | IMG_0042 | - |
Untitled | (anonymous) | Untitled Document | untitled-2 | Document1 | New Page 1 | Book1 |
PowerPoint Presentation | Slide 1 | No Slide Title | Click to add title | [Document title] |
{{ page.title }} | PowerPoint-Präsentation | Folie 1 | Présentation PowerPoint | Sans titre |
Presentación de PowerPoint | Презентация PowerPoint | Слайд 1 | PowerPoint 演示文稿 | スライド 1
"""
ORIGINS = r"""
Microsoft Word - Lease | Microsoft PowerPoint - Q3 review | Lease 2025.docx | ch04.fm |
Deck.ppt [Read-Only] | C:\Users\ann\lease | \\files\legal\lease | /tmp/x1/out | Memo Template |
Briefvorlage | https://example.org/a
"""
TITLES = """
ISO 27001 | RFC 9110 | Node.js | ASP.NET | Amazon.com | QX-204 | CVE-2021-44228 | Form 10-K | C++ |
Document control | Title insurance | New York | Presentation 2024 | Microsoft Word 2016 | TCP/IP |
Invoice 20240117 | [Draft] Budget [v2] | Anonymous functions | Saving as .docx | Отчёт | 年度报告 |
2024年度报告第123456号 | Templates | <stdio.h> | Decade
"""


def listed(text):
    return [each.strip() for each in text.split("|")]


@pytest.mark.parametrize("text", listed(STAND_INS))
def test_a_stand_in_is_no_title_wherever_it_stands(text):
    assert title_of(text, "Boathouse lease") == "Boathouse lease"
    assert title_of("", text) == ""


@pytest.mark.parametrize("text", listed(ORIGINS))
def test_a_file_or_template_is_a_title_only_as_a_heading(text):
    assert title_of(text) == ""
    assert title_of("", text) == text


@pytest.mark.parametrize("text", listed(TITLES))
def test_a_real_title_is_kept(text):
    assert title_of(text, "Introduction") == text
