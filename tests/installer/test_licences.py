import json
from types import SimpleNamespace

import pytest
from packing.licences import reports
from packing.licences.gate import check_licences, is_accepted
from packing.licences.inventory import take_inventory
from packing.steps import BuildError


@pytest.fixture
def python(tmp_path):
    """An environment as the build makes one, and the files of it that went into a bundle."""
    python = SimpleNamespace(platform="linux", folder=tmp_path / "python", bundled=[], conda=[])
    python.wheels, python.notices = tmp_path / "wheels", tmp_path / "notices"
    python.conda_packages = lambda: python.conda

    def wheel(name, metadata, files=(), bundled=True, version="1.0", **about):
        info = {"METADATA": f"Name: {name}\nVersion: {version}\n{metadata}\n"}
        info |= {"licenses/LICENSE": "The same terms.\nIn full."}
        info |= {f"sboms/{each}.json": json.dumps(value) for each, value in about.items()}
        own = dict.fromkeys([f"{name}/__init__.py", *files], "")
        written = own | {f"{name}-1.0.dist-info/{path}": text for path, text in info.items()}
        written[f"{name}-1.0.dist-info/RECORD"] = "\n".join(f"{path},," for path in written)
        for path, text in written.items():
            (python.wheels / path).parent.mkdir(parents=True, exist_ok=True)
            (python.wheels / path).write_text(text, encoding="utf-8")
        python.bundled += [(python.wheels / path).resolve() for path in own if bundled]

    python.wheel = wheel
    python.inventory = lambda: take_inventory(python, python.bundled)
    return python


def refusal(python):
    with pytest.raises(BuildError) as refused:
        check_licences(python.inventory())
    return str(refused.value)


@pytest.mark.parametrize(
    ("expression", "accepted"),
    [
        ("MIT", True),
        ("LGPL-3.0-only", True),
        ("Apache-2.0 OR GPL-2.0-only", True),
        ("GPL-3.0-or-later WITH GCC-exception-3.1", True),
        ("(MIT OR GPL-2.0-only) AND Apache-2.0 WITH LLVM-exception", True),
        ("MIT OR Zlib AND GPL-3.0-only", True),
        ("(MIT OR Zlib) AND GPL-3.0-only", False),
        ("GPL-3.0-only WITH Qt-GPL-exception-1.0", False),
        ("AGPL-3.0-or-later", False),
        ("GNU General Public License v3", False),
        ("MIT, GPL", False),
        ("MIT and GPL", False),
        ("(MIT", False),
        ("", False),
    ],
)
def test_expressions(expression, accepted):
    assert is_accepted(expression) is accepted


@pytest.mark.parametrize(
    "metadata",
    [
        "License-Expression: AGPL-3.0-only",
        "License: GPLv2+",
        "Classifier: License :: OSI Approved :: GNU General Public License v3 (GPLv3)",
        "Summary: It states no licence",
    ],
)
def test_a_gpl_or_unstated_package_fails_the_build(python, metadata):
    python.wheel("copyleft", metadata)
    assert "copyleft 1.0" in refusal(python)


def test_a_gpl_library_of_pythons_fails_only_if_it_is_in_the_bundle(python):
    readline = {"name": "readline", "version": "8.3", "build": "0", "license": "GPL-3.0-only"}
    python.conda.append(readline | {"files": ["lib/libreadline.so.8"]})
    python.wheel("tool", "License-Expression: GPL-3.0-only", bundled=False)
    check_licences(python.inventory())
    python.bundled.append(python.folder.resolve() / "lib/libreadline.so.8")
    assert "readline 8.3: GPL-3.0-only" in refusal(python)


@pytest.mark.parametrize(
    "library",
    ["video.libs/libx264-0a1b.so.164", "PySide6/Qt/lib/libQt6Charts.so.6", "PySide6/Qt6Charts.dll"],
)
def test_a_wheels_own_licence_does_not_cover_the_libraries_that_it_carries(python, library):
    python.wheel("video", "License-Expression: MIT", [library])
    assert library in refusal(python)


def test_a_gpl_crate_compiled_into_a_wheel_fails(python):
    crate = {"name": "squeeze", "version": "2", "purl": "pkg:cargo/squeeze@2"}
    listing = {"components": [crate | {"licenses": [{"expression": "GPL-3.0-only"}]}]}
    python.wheel("parser", "License-Expression: MIT", crates=listing)
    assert "squeeze 2: GPL-3.0-only" in refusal(python)


def test_a_file_from_no_package_fails(python, tmp_path):
    python.bundled.append(tmp_path / "stray.dll")
    assert "stray.dll" in refusal(python)


def test_the_sbom_and_the_notices_name_everything(python):
    python.wheel("one", "License: MIT License", ["PySide6/Qt6Core.dll"])
    python.wheel("two", "License-Expression: Zlib")
    components = python.inventory()
    check_licences(components)
    listed = {each["name"]: each for each in json.loads(reports.sbom(components))["components"]}
    models = {
        "Xenova/all-MiniLM-L6-v2": "Apache-2.0",
        "MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33": "MIT",
        "cross-encoder/nli-deberta-v3-xsmall": "Apache-2.0",
    }
    assert set(listed) == {"one", "two", "Qt", *models}
    assert {name: listed[name]["licenses"][0]["expression"] for name in models} == models
    assert listed["one"]["licenses"] == [{"expression": "MIT"}]
    assert listed["two"]["purl"] == "pkg:pypi/two@1.0"
    notices = reports.notices(components)
    assert notices.count("In full.") == 1 and "The same terms. (as for one 1.0)" in notices
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in notices


def test_a_library_is_traced_whatever_its_letter_case(python):
    python.wheel("qt", "License-Expression: MIT", ["qt/msvcp140.dll"])
    python.bundled[-1] = python.bundled[-1].with_name("MSVCP140.dll")
    check_licences(python.inventory())
    assert "Microsoft Visual C++ runtime" in [each.name for each in python.inventory()]


def test_qts_notices_are_in_the_copy_with_its_exact_source(python):
    python.wheel("qt", "License-Expression: MIT", ["PySide6/Qt6Core.dll"], version="6.12.1.2")
    notices = reports.notices(python.inventory())
    assert "Qt 6.12.1: LGPL-3.0-only" in notices
    assert "/6.12/6.12.1/submodules/qtbase-everywhere-src-6.12.1.tar.xz" in notices
    assert "/PySide6-6.12.1.2-src/" in notices
    for holder in ("The FreeType Project", "Behdad Esfahbod", "Zoltan Herczeg", "LCS/Telegraphics"):
        assert holder in notices


@pytest.mark.parametrize(
    ("file", "name", "words"),
    [
        ("selectolax/lexbor.cp312-win_amd64.pyd", "Lexbor", "Alexander Borisov"),
        ("selectolax/lexbor.cpython-312-x86_64-linux-gnu.so", "Lexbor", "NGINX, Inc."),
        ("zstandard/backend_c.cp312-win_amd64.pyd", "Zstandard", "Meta Platforms"),
        ("cryptography/hazmat/bindings/_rust.pyd", "OpenSSL in cryptography", "Apache License"),
        ("lxml/etree.cp312-win_amd64.pyd", "libxml2, libxslt and libiconv", "tag/lxml-1.0"),
    ],
)
def test_a_library_compiled_into_a_wheel_is_listed_with_its_notice(python, file, name, words):
    python.wheel("wrapper", "License-Expression: MIT", [file])
    components = python.inventory()
    check_licences(components)
    assert name in [each["name"] for each in json.loads(reports.sbom(components))["components"]]
    assert words in reports.notices(components)
