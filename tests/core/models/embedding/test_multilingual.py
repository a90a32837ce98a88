import shutil
import sys

import numpy as np
import pytest

from strongroom_core.base.errors import RefusedError, StrongroomError
from strongroom_core.base.paths import Paths
from strongroom_core.models.embedding.builtin import embed_texts
from strongroom_core.models.local import specs
from strongroom_core.models.local.conversion import convert_embedder
from strongroom_core.models.local.onnx import ConvertedModel
from strongroom_core.models.local.unigram import Unigram
from strongroom_core.surfaces.doctor import checks
from support.model_server import raw
from support.tiny_embedder import PIECES, random_weights, reference_vector, write_checkpoint


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """The spec, its weights, and a folder with the checkpoint and the converted files."""
    folder, weights = tmp_path_factory.mktemp("tiny"), random_weights()
    (folder / "hub").mkdir()
    spec = write_checkpoint(folder / "hub", weights)
    convert_embedder(spec, folder / "hub", folder / "models" / spec.name)
    return spec, weights, folder


@pytest.fixture
def chosen(tiny, runtime, monkeypatch):
    spec, _, folder = tiny
    monkeypatch.setitem(specs.EMBEDDERS, "multilingual", spec)
    runtime.config.set("embedding.provider", "multilingual")
    return folder


def test_the_converted_model_computes_what_bert_does(tiny):
    spec, weights, folder = tiny
    model = ConvertedModel(spec, folder / "models" / spec.name)
    one, other, long = embed_texts(["valve клапан 阀门", "pumps", "valve " * 600], "", model)
    assert one @ reference_vector(weights, [0, 4, 6, 8, 12, 2]) > 0.997
    assert other @ reference_vector(weights, [0, 5, 9, 2]) > 0.997
    assert one @ other < 0.9
    assert np.linalg.norm(long) == pytest.approx(1)


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("unsealed", "▁un seal ed"),
        ("\ufeffｖａｌｖｅ\xa0\n pu\x01mp", "▁valve ▁pump"),
        ("valve☃☃s", "▁valve <unk> s"),
        ("</s>", "▁ < / s >"),
        ("", ""),
    ],
)
def test_text_is_cut_into_its_likeliest_pieces(tiny, text, pieces):
    spec, _, folder = tiny
    tokens = Unigram(folder / "models" / spec.name / spec.tokenizer.name).encode(text)
    assert [PIECES[token][0] for token in tokens] == ["<s>", *pieces.split(), "</s>"]


def test_chosen_and_missing_is_said_and_keywords_find_everything(
    chosen, runtime, add_documents, monkeypatch
):
    add_documents({"a.txt": "клапан", "b.txt": "клапан pump"})
    runtime.library.embed_and_ocr()
    results = runtime.search.find("клапан")
    assert (results.mode, len(results.hits)) == ("keyword", 2)
    assert "multilingual model is chosen, but is not installed" in results.note
    passed, detail = checks._embedder(runtime)
    assert passed is False and str(runtime.paths.added_models) in detail
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    with pytest.raises(RefusedError, match="Ask IT"):
        runtime.embedders.install()


def test_a_copy_beside_the_program_serves_every_user(chosen, runtime, add_documents, monkeypatch):
    monkeypatch.setattr(Paths, "added_models", chosen / "models")
    add_documents({"a.txt": "клапан", "b.txt": "pump"})
    runtime.library.embed_and_ocr()
    assert runtime.vectors.searchable() == {runtime.embedders.wanted_identity(): 2}
    assert runtime.search.find("клапан").mode == "hybrid"
    assert not runtime.paths.models.exists()


def test_only_the_chosen_models_whole_files_are_installed(chosen, runtime, tmp_path):
    embedders = runtime.embedders
    with pytest.raises(StrongroomError, match=r"encoder\.onnx.*model\.safetensors"):
        embedders.install(tmp_path)
    copy = shutil.copytree(chosen / "models" / embedders.spec.name, tmp_path / "copy")
    (copy / "vocabulary.tsv").write_bytes(b"")
    with pytest.raises(StrongroomError, match="SHA-256"):
        embedders.install(copy)
    assert embedders.is_missing
    embedders.install(chosen)
    assert not embedders.is_missing
    runtime.config.set("embedding.provider", "builtin")
    with pytest.raises(StrongroomError, match=r"set embedding\.provider to multilingual"):
        embedders.install(chosen)


def test_the_pinned_revision_is_downloaded_and_converted(chosen, cli, runtime, server, monkeypatch):
    monkeypatch.setattr(specs, "HUB", server.url)
    checkpoint = runtime.embedders.spec.checkpoint
    for file in (chosen / "hub").iterdir():
        path = f"/v1/{checkpoint.id}/resolve/{checkpoint.revision}/{file.name}"
        server.routes[path] = raw(file.read_bytes())
    assert cli("embedder", "install").status == 0
    assert runtime.embedders.installed
    assert [each.name for each in runtime.paths.models.iterdir()] == [checkpoint.name]


@pytest.fixture
def half_changed(tiny, runtime, add_documents, embedder_folder, monkeypatch):
    """Two sources with the English model's vectors, of which one has the multilingual model's."""
    spec, _, folder = tiny
    monkeypatch.setitem(specs.EMBEDDERS, "multilingual", spec)
    runtime.embedders.install(embedder_folder)
    add_documents({"car.txt": "The car broke down on the motorway."}, "first")
    second = add_documents({"dog.txt": "The puppy barked.", "cat.txt": "A kitten purrs."}, "second")
    runtime.library.embed_and_ocr()
    runtime.config.set("embedding.provider", "multilingual")
    assert "not installed" in by_meaning(runtime, "a young dog")[1]
    runtime.embedders.install(folder)
    runtime.library.embed_and_ocr(name="first")
    return second


def by_meaning(runtime, query):
    results = runtime.search.find(query, mode="semantic")
    assert results.mode == "semantic"
    return [hit.name for hit in results.hits], results.note


def test_the_former_vectors_are_searched_until_the_new_ones_are_whole(half_changed, runtime):
    names, note = by_meaning(runtime, "a young dog")
    assert names[0] == "dog.txt"
    assert "uses the former model" in note and "33%" in note
    (half_changed / "dog.txt").unlink()
    runtime.library.refresh()
    assert "dog.txt" not in by_meaning(runtime, "a young dog")[0]
    runtime.library.embed_and_ocr()
    assert runtime.vectors.searchable() == {runtime.embedders.wanted_identity(): 2}
    assert "former" not in by_meaning(runtime, "kitten")[1]


def test_changing_back_keeps_the_vectors_that_were_there(half_changed, runtime):
    before = runtime.corpus_db.rows("SELECT * FROM former_vectors")
    runtime.config.set("embedding.provider", "builtin")
    assert by_meaning(runtime, "a young dog")[0][0] == "dog.txt"
    runtime.library.embed_and_ocr()
    assert runtime.corpus_db.rows("SELECT * FROM vectors") == before
    assert runtime.vectors.searchable() == {runtime.embedders.wanted_identity(): 3}
    assert by_meaning(runtime, "a young dog")[1] == ""


def test_no_former_model_is_used_once_meaning_is_turned_off(half_changed, runtime):
    runtime.config.set("embedding.provider", "none")
    assert runtime.search.find("puppy").mode == "keyword"
