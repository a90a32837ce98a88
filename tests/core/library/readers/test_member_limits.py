import gzip

from support.files import make_eml, make_zip
from support.reading import read_all, texts


def mailbox(count):
    envelope = b"From a@site.example Mon Jan  1 00:00:00 2024\n"
    return b"".join(envelope + make_eml(f"Note {n}", f"valve {n}") + b"\n" for n in range(count))


def test_the_members_before_the_limit_are_read(tmp_path):
    content = make_zip({f"{n}.txt": f"valve {n}" for n in range(11)})
    documents = read_all(tmp_path, "a.zip", content, max_members=10)
    problem = documents.pop("a.zip").problem
    assert [texts(each)[-1] for each in documents.values()] == [f"valve {n}" for n in range(10)]
    assert problem.reason == "too-large"
    assert "first 10 files" in problem.detail


def test_a_zip_that_states_too_large_a_size_is_read_up_to_the_limit(tmp_path):
    content = make_zip({f"{n}.txt": "valve " * 100 for n in range(10)})
    documents = read_all(tmp_path, "a.zip", content, max_unpacked_bytes=2000)
    problem = documents.pop("a.zip").problem
    assert list(documents) == [f"a.zip!/{n}.txt" for n in range(3)]
    assert all(texts(each) for each in documents.values())
    assert problem.reason == "too-large"
    assert "first 3 files" in problem.detail


def test_a_mailbox_has_the_limits_for_each_message_unless_it_is_packed(tmp_path):
    content = mailbox(10)
    limits = {"max_unpacked_bytes": len(content) // 2, "max_file_bytes": len(content) // 2}
    documents = read_all(tmp_path, "a.mbox", content, max_members=3, **limits)
    assert len(documents) == 11 and not any(each.problem for each in documents.values())
    documents = read_all(tmp_path, "a.mbox.gz", gzip.compress(content), **limits)
    assert documents["a.mbox.gz!/a.mbox"].problem.reason == "too-large"
    assert 4 < len(documents) < 11
