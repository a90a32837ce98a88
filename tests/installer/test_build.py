import hashlib
import json
import os
import shutil
import sys

import pytest
from packing import pins
from packing.build import pack_multilingual, sign, write_sums
from packing.frozen.start import forget_bundle_libraries
from packing.steps import BuildError, make_once

from strongroom_core.models.local.conversion import convert_embedder
from strongroom_core.models.local.install import installed_folder
from support.tiny_embedder import random_weights, write_checkpoint


@pytest.mark.parametrize("platform", ["linux", "windows"])
def test_the_pins_follow_the_dependencies_and_name_no_host(platform):
    wheels = pins.wheel_pins(platform)
    assert all("==" in pin and "--hash=sha256:" in pin and "//" not in pin for pin in wheels)
    names = {pin.partition("==")[0] for pin in wheels}
    assert "onnxruntime" in names and "huggingface-hub" not in names
    assert "python" in {pin.name for pin in pins.conda_pins(platform)}


def test_a_step_is_skipped_only_once_it_has_finished_with_that_recipe(tmp_path):
    folder, made = tmp_path / "made", []

    def make():
        folder.mkdir()
        made.append(folder)
        if len(made) == 1:
            raise BuildError("Cut off.")

    with pytest.raises(BuildError):
        make_once(folder, "first", make)
    for recipe in ("first", "first", "second"):
        make_once(folder, recipe, make)
    assert len(made) == 3


def test_the_sites_command_signs_each_file_and_its_failure_stops_the_build(tmp_path):
    file = tmp_path / "with space.exe"
    sign([sys.executable, "-c", "import sys; open(sys.argv[1], 'w').write('signed')"], [file])
    assert file.read_bytes() == b"signed"
    with pytest.raises(BuildError, match="status 3"):
        sign([sys.executable, "-c", "raise SystemExit(3)"], [file])


def test_the_multilingual_model_is_found_once_unpacked_beside_the_program(
    paths, tmp_path, monkeypatch
):
    spec = write_checkpoint(tmp_path, random_weights())
    convert_embedder(spec, tmp_path, tmp_path / "converted")
    monkeypatch.setattr("packing.build.MULTILINGUAL_EMBEDDER", spec)
    monkeypatch.setattr("strongroom_core.base.paths.install_folder", lambda: tmp_path / "program")
    assert installed_folder(spec, paths) is None
    packed = pack_multilingual(tmp_path / "converted", tmp_path / "dist")
    shutil.unpack_archive(packed, tmp_path / "program")
    assert "Apache License" in (installed_folder(spec, paths) / "LICENSE.txt").read_text("utf-8")
    [listed] = json.loads((installed_folder(spec, paths) / "sbom.cdx.json").read_bytes())[
        "components"
    ]
    assert (listed["name"], listed["type"]) == (spec.id, "machine-learning-model")


def test_sums_cover_every_result_but_themselves(tmp_path):
    (tmp_path / "en-US").mkdir()
    (tmp_path / "en-US" / "a.adml").write_bytes(b"a")
    write_sums(tmp_path)
    write_sums(tmp_path)
    expected = f"{hashlib.sha256(b'a').hexdigest()}  en-US/a.adml\n"
    assert (tmp_path / "SHA256SUMS").read_bytes() == expected.encode()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no LD_LIBRARY_PATH")
@pytest.mark.parametrize("own", [{}, {"LD_LIBRARY_PATH": "/site/lib"}])
def test_other_programs_get_the_users_own_library_path(monkeypatch, own):
    frozen = {"LD_LIBRARY_PATH": "/bundle", "_PYI_ARCHIVE_FILE": "/bundle/strongroom"}
    monkeypatch.setattr(os, "environ", frozen | {f"{name}_ORIG": own[name] for name in own})
    forget_bundle_libraries()
    assert os.environ == own
