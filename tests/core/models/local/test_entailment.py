import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
import tokenizers

from strongroom_core.base.errors import StrongroomError
from strongroom_core.models.local import entailment, specs
from strongroom_core.models.local.install import model_folders
from strongroom_core.models.local.specs import CHECKER, CHECKPOINTS, SUPPORT_CHECKPOINT
from strongroom_core.models.local.word_embeddings import WordEmbeddings, pack_embeddings
from support.indexing import eventually
from support.model_server import json_reply

SALE = "Northwind bought Kestrel Marine in March, after the regulator approved the sale."
SOLD = "Kestrel Marine was sold to Northwind."
BLOCKED = "The regulator blocked the sale."


def inspections(count):
    return " ".join(f"Pump {n} was inspected on day {n + 3}." for n in range(count))


# From PyTorch, with the checkpoints in 32 bits and their tokenizer.json: support, contradiction.
REFERENCE = {
    (SALE, SOLD): (0.9932, 0.0014),
    (SALE, "Kestrel Marine bought Northwind."): (0.0106, 0.6414),
    (SALE, BLOCKED): (0.0006, 0.9994),
    (SALE, "Northwind bought Kestrel Marine to cut its costs."): (0.0017, 0.0022),
    (SALE, "The sale was approved in March."): (0.9865, 0.0007),
    (SALE, "The regulator was slow."): (0.0025, 0.0039),
    ("The café in Zürich re‑opened — “ﬁnally” — in 2021.", "The Zürich café is open again."): (
        0.9900,
        0.0004,
    ),
    # Long enough for distances that share a relative position.
    (f"{SALE} {inspections(45)}", SOLD): (0.9925, 0.0012),
    (f"{SALE} {inspections(45)}", BLOCKED): (0.0048, 0.9972),
    (f"{SALE} {inspections(45)}", "Pump 20 was inspected on day 25."): (0.2254, 0.0547),
}


def child_of(checker):
    return psutil.Process(checker._worker._child.process.pid)


def log_odds(probabilities):
    return np.log(probabilities) - np.log1p(-np.array(probabilities))


def test_scores_are_those_of_pytorch_and_depend_on_no_other_pair(checker):
    pairs = list(REFERENCE)
    scores = np.transpose([checker.entails(pairs), checker.contradicts(pairs)])
    expected = np.array(list(REFERENCE.values()))
    # In log odds, an error shows near 0 and 1 as well. Where the model itself is undecided,
    # rounding to 8 bits moves a score most, and by an amount that depends on the processor.
    is_decided = np.abs(expected - 0.5) > 0.3
    assert log_odds(scores[is_decided]) == pytest.approx(log_odds(expected[is_decided]), abs=0.5)
    assert scores[~is_decided] == pytest.approx(expected[~is_decided], abs=0.3)
    assert checker.entails([pairs[3], pairs[0]]) == [scores[3, 0], scores[0, 0]]
    assert checker.languages == ("en",)


def test_a_long_pair_loses_its_premises_end_and_one_child_serves_within_its_memory(checker):
    long, longer = (f"{SALE} {inspections(count)}" for count in (100, 5000))
    sold, same, blocked = checker.entails([(long, SOLD), (longer, SOLD), (longer, BLOCKED)])
    assert sold == same and sold > 0.9 > 0.1 > blocked
    child = child_of(checker)
    assert checker.contradicts([(longer, BLOCKED)])[0] > 0.9
    # The hypothesis is the longer of the two, and only its end tells them apart.
    pairs = [(long, f"{inspections(50)} {ending}") for ending in (SOLD, BLOCKED)]
    assert len(set(checker.entails(pairs))) == 2
    assert child_of(checker) == child and child.memory_info().rss < 500e6


def test_a_pair_that_cannot_be_read_whole_or_is_empty_scores_0(checker):
    fits, fills = ("valve " * count for count in (508, 509))
    pairs = [(fills, fills), (SALE, ""), (" \n", SOLD)]
    assert checker.entails(pairs) == checker.contradicts(pairs) == [0, 0, 0]
    assert min(checker.entails([(fits, fits), ("A\ud800 \0 valve 𓀀", "A valve")])) > 0


@pytest.mark.parametrize("text", ["[SEP]", "a[CLS]b", "［SEP］", " [PAD] [MASK] [UNK]", "a\t[SEP]"])
def test_no_text_gives_a_special_token(checker_folder, text):
    tokenizer = tokenizers.Tokenizer.from_file(str(checker_folder / "tokenizer.json")).compile()
    ids = tokenizer.encode(text).ids
    assert len(ids) >= 3 and not {0, 1, 2, 3, 128000} & set(ids)


def test_neither_a_search_nor_another_check_waits_for_a_long_list(
    runtime, checker, embedder_folder
):
    runtime.embedders.install(embedder_folder)
    with ThreadPoolExecutor() as threads:
        busy = threads.submit(checker.entails, [(SALE, SOLD)] * 20_000)
        eventually(lambda: checker._worker._child)
        assert len(runtime.embedders.current().embed_query("valve")) == 384
        assert checker.contradicts([(SALE, BLOCKED)])[0] > 0.9
        assert not busy.done()
        runtime.close()
        with pytest.raises(StrongroomError):
            busy.result()


def test_an_idle_child_ends_and_the_next_call_starts_another(runtime, checker, monkeypatch):
    monkeypatch.setattr(entailment, "IDLE_SECONDS", 0.05)
    idling = entailment.Entailment(runtime.paths, lambda: runtime.network)
    scores = []
    for _ in range(2):
        scores += idling.entails([(SALE, SOLD)])
        eventually(lambda: idling._worker._child is None)
    assert scores[0] == scores[1] > 0.9


def test_without_the_model_scoring_says_how_to_get_it(runtime):
    assert not runtime.entailment.is_installed and runtime.entailment.entails([]) == []
    with pytest.raises(StrongroomError, match=r"not installed.*checker install"):
        runtime.entailment.entails([(SALE, SOLD)])


def test_only_whole_and_right_files_are_installed_or_used(cli, runtime, checker_folder, tmp_path):
    copy = shutil.copytree(
        checker_folder, tmp_path / "copy", ignore=shutil.ignore_patterns("*.json")
    )
    assert not runtime.entailment.is_installed
    result = cli("checker", "install", copy)
    assert result.status == 1 and "has no tokenizer.json" in result.err
    wrong = (checker_folder / "tokenizer.json").read_bytes()[::-1]
    (copy / "tokenizer.json").write_bytes(wrong)
    result = cli("checker", "install", copy)
    assert result.status == 1 and "tokenizer.json is damaged" in result.err
    assert not runtime.paths.models.exists()

    assert cli("checker", "install", checker_folder, "--json").json == {"installed": CHECKER.id}
    assert runtime.entailment.is_installed
    _, installed = model_folders(CHECKER, runtime.paths)
    (installed / "tokenizer.json").write_bytes(wrong)
    assert not runtime.entailment.is_installed and "damaged" in runtime.entailment.why_not()
    for folder in (copy, installed):
        shutil.rmtree(folder)


@pytest.mark.parametrize(
    "layout", ["{name}", "{owner}/{name}", "models--{owner}--{name}/snapshots/a"]
)
def test_checkpoints_are_found_as_the_hub_leaves_them_and_checked(cli, paths, tmp_path, layout):
    result = cli("checker", "install", tmp_path)
    assert result.status == 1 and all(each.id in result.err for each in CHECKPOINTS)
    owner, name = SUPPORT_CHECKPOINT.id.split("/")
    folder = tmp_path / layout.format(owner=owner, name=name)
    folder.mkdir(parents=True)
    (folder / "model.safetensors").write_text("version https://git-lfs", encoding="utf-8")
    result = cli("checker", "install", tmp_path)
    assert result.status == 1 and f"{folder / 'model.safetensors'} is damaged" in result.err
    assert not paths.models.exists()


def test_a_wrong_download_is_dropped_and_an_installer_makes_none(cli, paths, server, monkeypatch):
    monkeypatch.setattr(specs, "HUB", server.url)
    path = f"/v1/{SUPPORT_CHECKPOINT.id}/resolve/{SUPPORT_CHECKPOINT.revision}/model.safetensors"
    server.routes[path] = json_reply({"sign": "in"})
    result = cli("checker", "install")
    assert result.status == 1 and "not the expected file" in result.err
    assert not [each for each in paths.models.rglob("*") if each.is_file()]
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    result = cli("checker", "install")
    assert result.status == 1 and "checker install FOLDER" in result.err
    assert "Downloading" not in result.err


def test_word_embeddings_keep_common_tokens_closest(tmp_path):
    table = np.random.default_rng(0).normal(size=(17_000, 384)).astype(np.float16)
    table[[5, 16_900]] = 0
    (tmp_path / "table").write_bytes(pack_embeddings(table))
    errors = WordEmbeddings(tmp_path / "table").look_up(range(len(table))) - table
    assert errors[:16_384].std() < 0.01 and errors[16_384:].std() < 0.1
    assert not errors[[5, 16_900]].any()
