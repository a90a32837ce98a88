import unicodedata

import pytest

# What a document says, what is typed, and what is marked.
CASES = [
    ("Die Größe der Pumpe", "GROSSE", "Größe"),
    ("Die BREITE und die STRASSE", "straße", "STRASSE"),
    ("L’été était chaud", "ete", "été"),
    (unicodedata.normalize("NFD", "un café noir"), "CAFÉ", unicodedata.normalize("NFD", "café")),
    ("un œuf dur", "oeuf", "œuf"),
    ("zażółć gęślą", "zazolc", "zażółć"),
    ("İSTANBUL kalabalık", "istanbul", "İSTANBUL"),
    ("the ﬁnal oﬀer", "offer", "oﬀer"),
    ("an optional\xadhyphen here", "optional\xadhyphen", "optionalhyphen"),
    ("Acme™ products", "acme", "Acme"),
    ("ＦＵＬＬ width", "full", "ＦＵＬＬ"),
    ("Проверьте давление НАСОСА", "насос", "НАСОСА"),
    ("Зелёная ёлка", "елка", "ёлка"),
    ("افحص الْمِضَخَّة اليوم", "مضخة", "الْمِضَخَّة"),
    ("पानी का दबाव", "दबाव", "दबाव"),
    ("请检查水泵压力", "水泵", "水泵"),
    ("型号ZK88的阀门", "zk88", "ZK88"),
    ("新しいﾎﾟﾝﾌﾟを点検する", "ポンプ", "ﾎﾟﾝﾌﾟ"),
    ("東京都に住む", "東京", "東京"),
    ("펌프를 점검하세요", "펌프", "펌프"),
    ("ตรวจสอบความดัน", "ความดัน", "ความดัน"),
]


@pytest.mark.parametrize("typing", [False, True])
def test_each_is_found_and_marked_as_written(runtime, add_documents, typing):
    add_documents({f"{number}.txt": case[0] for number, case in enumerate(CASES)})
    found = {}
    for _, typed, _ in CASES:
        hits = runtime.search.find(typed, typing=typing).hits
        found[typed] = [hit.snippet[start:end] for hit in hits for start, end in hit.marks]
    assert found == {typed: [marked] for _, typed, marked in CASES}


def test_a_word_without_spaces_needs_its_characters_side_by_side(add_documents, find):
    add_documents(
        {
            "yes.txt": "请检查水泵压力",
            "wrapped.txt": "请更换水\n泵的密封",
            "apart.txt": "水很深而泵很大",
            "comma.txt": "先放水，泵再启动",
            "lamp.txt": "ランプを点検する",
        }
    )
    assert sorted(find("水泵")) == sorted(find('"水泵"')) == ["wrapped.txt", "yes.txt"]
    assert len(find("泵")) == 4
    assert find("怎样检查水泵的压力")[0] == "yes.txt"
    assert find('"放水，泵再"') == find('"放水 泵再"') == ["comma.txt"]
    assert find("ポンプ") == []
    assert find("泵 -水泵 -很深") == ["comma.txt"]


def test_the_english_model_does_not_bury_or_pad_other_languages(by_meaning, find):
    by_meaning(
        {
            "ru.txt": "Отчёт за год. " * 30 + "Проверьте давление насоса.",
            "ru-other.txt": "Давно настало лето.",
            "zh.txt": "请检查水泵压力",
            "zh-other.txt": "水很深而泵很大",
            "ar.txt": "افحص المضخة اليوم",
            "ar-other.txt": "المدرسة كبيرة",
            "de.txt": "Minutes of the annual meeting. " * 20 + "Das Überdruckventil klemmt.",
            "de-other.txt": "Der Überblick über die Drucker.",
        }
    )
    assert find("давление насоса") == ["ru.txt"]
    assert find("水泵") == ["zh.txt"]
    assert find("المضخة") == ["ar.txt"]
    assert find("Überdruckventil")[0] == "de.txt"
