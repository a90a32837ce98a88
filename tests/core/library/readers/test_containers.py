import bz2
import gzip
import hashlib
import io
import lzma
import tarfile
from email import message_from_bytes, policy
from email.message import EmailMessage

import pytest

from strongroom_core.base.errors import NotFoundError
from strongroom_core.library.readers.originals import Original, original_bytes
from strongroom_core.library.readers.read import ReadOptions, read_file
from support.files import make_docx, make_eml, make_zip
from support.reading import read_all, read_one, texts


def reasons(documents):
    return {path: each.problem.reason for path, each in documents.items() if each.problem}


def test_members_are_documents_with_paths_that_lead_back_to_their_bytes(tmp_path):
    mail = make_eml("Seals", "See both.", [("a.txt", b"first"), ("a.txt", b"second")])
    folder = tmp_path / "Look!"
    folder.mkdir()
    content = make_zip({"in/m.eml": mail, "x!/b.docx": make_docx("Word"), "__MACOSX/._m": "x"})
    documents = read_all(folder, "all.zip", content)
    assert list(documents) == [
        "all.zip",
        "all.zip!/in/m.eml",
        "all.zip!/in/m.eml!/a.txt",
        "all.zip!/in/m.eml!/a (2).txt",
        "all.zip!/x_/b.docx",
    ]
    assert texts(documents["all.zip!/in/m.eml!/a (2).txt"]) == ["second"]
    for path, digest, _ in read_file((folder / "all.zip").as_posix(), ReadOptions()):
        assert hashlib.sha256(original_bytes(Original(path))).hexdigest() == digest
    with pytest.raises(NotFoundError, match="no longer there"):
        original_bytes(Original(f"{folder / 'all.zip'}!/gone.txt"))


def test_gzip_and_tar(tmp_path):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        entry = tarfile.TarInfo("./logs/a.log")
        entry.size = 4
        archive.addfile(entry, io.BytesIO(b"boot"))
    assert texts(read_all(tmp_path, "a.tgz", packed.getvalue())["a.tgz!/a.tar!/logs/a.log"]) == [
        "boot"
    ]
    assert texts(read_all(tmp_path, "b.txt.GZ", gzip.compress(b"hi"))["b.txt.GZ!/b.txt"]) == ["hi"]


def test_mail_headers_are_text(tmp_path):
    document = read_one(
        tmp_path, "saved", make_eml("Größe der Dichtung", "Body.", [("a.txt", b"x")])
    )
    assert (document.type, document.title) == ("eml", "Größe der Dichtung")
    assert texts(document)[1:] == [
        "From: stores@site.example\nTo: planning@site.example\n"
        "Date: Mon, 02 Mar 2026 09:30:00 +0000",
        "Body.",
        "Attachments: a.txt",
    ]


def test_mail_that_breaks_the_rules_on_encodings(tmp_path):
    source = (
        "Subject: Größe =?utf-8?q?f=C3=BCr?=\n =?iso-8859-1?b?INZs?= C:\\users\n"
        "Content-Type: multipart/mixed; boundary=b\n\n"
        "--b\nContent-Type: text/plain; charset=us-ascii\n\nDie Größe\n"
        '--b\nContent-Disposition: attachment; filename="Maße.txt"\n\nx\n--b--\n'
    )
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        documents = read_all(tmp_path, "a.eml", source.encode(encoding))
        assert list(documents) == ["a.eml", "a.eml!/Maße.txt"]
        assert texts(documents["a.eml"])[:2] == ["Größe für Öl C:\\users", "Die Größe"]


@pytest.mark.parametrize("note", ["Received: 5 pumps\nTo: stores", "From Monday\nNote: closed"])
def test_a_note_that_looks_like_mail_is_text(tmp_path, note):
    assert texts(read_one(tmp_path, "a.txt", note)) == [note]


def test_two_versions_of_a_body_are_read_once_and_lose_nothing(tmp_path):
    message = EmailMessage()
    message.set_content("The seal is worn.\n\nOnly in the plain version.")
    message.add_alternative("<p>The seal is <b>worn</b>.</p>", "html")
    document = read_one(tmp_path, "a.eml", message.as_bytes())
    assert texts(document) == ["The seal is worn.", "Only in the plain version."]


def test_a_forwarded_message_is_a_member(tmp_path):
    message = EmailMessage()
    message.set_content("See below.")
    message.add_attachment(message_from_bytes(make_eml("In/out", "Inner."), policy=policy.default))
    assert (
        texts(read_all(tmp_path, "a.eml", message.as_bytes())["a.eml!/In-out.eml"])[-1] == "Inner."
    )


def test_a_mailbox_s_messages_keep_their_paths_when_others_are_deleted(tmp_path):
    def mailbox(*bodies):
        envelope = b"From stores@site.example Mon Mar  2 09:30:00 2026\n"
        return b"\n".join(envelope + make_eml("Daily", body) for body in bodies)

    before = read_all(tmp_path, "Inbox", mailbox("One.", ">From here on.\nFrom now on."))
    after = read_all(tmp_path, "Inbox", mailbox(">From here on.\nFrom now on."))
    _, _, second = before
    assert list(after) == ["Inbox", second]
    assert texts(after[second])[-1] == "From here on.\nFrom now on."


def test_a_member_under_a_password_is_named(tmp_path):
    content = bytearray(make_zip({"secret.txt": "x"}))
    content[content.index(b"PK\x01\x02") + 8] |= 1
    assert reasons(read_all(tmp_path, "a.zip", content)) == {"a.zip!/secret.txt": "needs-password"}


def test_limits_refuse_by_name_and_the_rest_is_read(tmp_path):
    content = make_zip({"big.txt": "word " * 4000, "small.txt": "fits"})
    documents = read_all(tmp_path, "a.zip", content, max_file_bytes=10_000)
    assert reasons(documents) == {"a.zip!/big.txt": "too-large"}
    assert texts(documents["a.zip!/small.txt"]) == ["fits"]
    assert reasons(read_all(tmp_path, "a.zip", content, max_unpacked_bytes=10_000)) == {
        "a.zip": "too-large"
    }
    assert reasons(read_all(tmp_path, "a.zip", content, max_members=1)) == {"a.zip": "too-large"}
    packed = gzip.compress(b"word " * 4000)
    assert reasons(read_all(tmp_path, "a.gz", packed, max_file_bytes=10_000)) == {
        "a.gz!/a": "too-large"
    }
    word = make_docx("word " * 4000)
    assert reasons(read_all(tmp_path, "a.docx", word, max_unpacked_bytes=10_000)) == {
        "a.docx": "too-large"
    }


def test_nested_archives_share_one_allowance_and_have_a_depth(tmp_path):
    inner = make_zip({"a.txt": "word " * 1000})
    content = make_zip({"1.zip": inner, "2.zip": inner})
    assert reasons(read_all(tmp_path, "a.zip", content, max_unpacked_bytes=8000)) == {
        "a.zip!/2.zip": "too-large"
    }
    assert set(reasons(read_all(tmp_path, "a.zip", content, max_depth=1))) == {
        "a.zip!/1.zip",
        "a.zip!/2.zip",
    }


@pytest.mark.parametrize(("extension", "packer"), [("bz2", bz2), ("xz", lzma)])
def test_rotated_logs(tmp_path, extension, packer):
    name = f"a.log.{extension}"
    assert texts(read_all(tmp_path, name, packer.compress(b"boot"))[f"{name}!/a.log"]) == ["boot"]


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("date", ["", " Mon Mar  2 09:30:00 2026"])
def test_mailboxes_as_other_programs_write_them(tmp_path, mark, date):
    message = f"From stores@site.example{date}\r\nSubject: Daily\r\n\r\n{{}}\r\n\r\n"
    _, *mail = read_all(tmp_path, "a.mbox", mark + (message * 2).format("One", "Two")).values()
    assert [texts(each) for each in mail] == [["Daily", "One"], ["Daily", "Two"]]
