import mailbox
import random
from email.message import EmailMessage

import pytest

from holoqa import HoloQAError
from holoqa.formats import mail
from holoqa.formats.files import read_passages
from holoqa.limits import MAX_MAIL_HEADER_CHARACTERS, MAX_MAIL_NESTING


def message(subject, body, **options):
    built = EmailMessage()
    built["Subject"] = subject
    built.set_content(body, **options)
    return built


@pytest.fixture
def texts(tmp_path):
    def read(content, name="a.eml"):
        (tmp_path / name).write_bytes(bytes(content))
        return [block.text for part in mail.read(tmp_path / name) for block in part.blocks]

    return read


@pytest.mark.parametrize("transfer", ["8bit", "base64", "quoted-printable"])
@pytest.mark.parametrize("charset", ["utf-8", "cp1252", "iso-8859-15"])
def test_headers_and_body_are_decoded(tmp_path, charset, transfer):
    body = "The café owes €1,250 for the chairs, the tables and the awning over the front door."
    sent = message("Café bill", body, charset=charset, cte=transfer)
    sent["From"], sent["Cc"] = "Büro <desk@example.org>", "a@example.org, b@example.org"
    sent["Date"], sent["Message-ID"] = "Tue, 04 Feb 2025 09:00:00 +0100", "<1@example.org>"
    (tmp_path / "a.eml").write_bytes(bytes(sent))
    passages = list(read_passages(str(tmp_path / "a.eml")))
    assert passages[-1].text.endswith(body)
    assert [
        (s.label, p.text[s.start : s.end]) for p in passages for s in p.segments if s.label
    ] == [
        ("From", "Büro <desk@example.org>"),
        ("Cc", "a@example.org, b@example.org"),
        ("Date", "Tue, 04 Feb 2025 09:00:00 +0100"),
    ]
    assert {(one.title, one.section) for one in passages} == {("Café bill", ("Café bill",))}


@pytest.mark.parametrize("label", ["us-ascii", "utf-8", "iso-8859-1", "no-such-thing", "hex"])
def test_a_wrong_charset_label_is_forgiven(texts, label):
    head = f"\ufeffContent-Type: text/plain; charset={label}\r\n\r\n".encode()
    assert texts(head + "It’s £5.".encode("cp1252")) == ["It’s £5."]


def test_malformed_headers_are_kept_as_written(texts):
    found = texts(b"To: all staff; <a@\nDate: next week\n\nHello.")
    assert found == ["To: all staff; <a@", "Date: next week", "Hello."]


@pytest.mark.parametrize(
    ("page", "shown"), [("<p>Rich.<p hidden>No.", "Rich."), ("<img>", "Plain.")]
)
def test_one_alternative_is_read(texts, page, shown):
    sent = message("Note", "Plain.")
    sent.add_alternative(page, subtype="html")
    sent.get_payload()[1].add_related(b"\x89PNG", "image", "png", filename="logo.png")
    assert texts(sent) == ["Note", shown]


def test_attachments_are_named_and_attached_messages_are_read(tmp_path, texts):
    sent = message("Fwd: Keys", "See below.")
    sent.add_attachment("Unread.", filename="notes é.txt")
    sent.add_attachment(message("Keys", "<h1>Spare</h1>In the safe.", subtype="html"))
    expected = [
        "Fwd: Keys",
        "See below.",
        "Attachment: notes é.txt",
        "Keys",
        "Spare",
        "In the safe.",
    ]
    assert texts(sent) == expected
    *_, last = read_passages(str(tmp_path / "a.eml"))
    assert last.section == ("Fwd: Keys", "Keys", "Spare")


def test_quote_marks_are_taken_off_and_comparisons_are_not(texts):
    sent = message("Re", "Yes.\n> It was due\n> in May.\n> > Pay now.\n>5 days is late.")
    assert texts(sent) == ["Re", "Yes.", "It was due\nin May.", "Pay now.", ">5 days is late."]


@pytest.mark.parametrize(
    ("delsp", "first"), [("no", "The mon th ends."), ("yes", "The month ends.")]
)
def test_flowed_lines_are_joined(texts, delsp, first):
    head = f"Content-Type: text/plain; format=Flowed; delsp={delsp}\n\n"
    assert texts(f"{head}> The mon \n> th ends.\n >not a quote".encode()) == [first, ">not a quote"]


def test_a_mailbox_is_a_record_for_each_message(tmp_path):
    box = mailbox.mbox(tmp_path / "a.mbox")
    box.add(message("One", "From now on, no."))
    box.add(message("Two", "Yes."))
    box.close()
    found = [(one.record, one.title, one.text) for one in read_passages(str(tmp_path / "a.mbox"))]
    assert found == [("1", "One", "One\n\nFrom now on, no."), ("2", "Two", "Two\n\nYes.")]


def test_a_saved_page_is_read_without_headers_or_frames(texts):
    page = message("Title", "<p>Shown.", subtype="html")
    page.add_related("<p>An advert.", subtype="html")
    assert texts(page, "a.mht") == ["Shown."]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"\x00\x01\x02", "not an e-mail"),
        (b"Content-Type: multipart/encrypted; boundary=b\n\n--b\n\nx\n--b--", "encrypted"),
        (b"Content-Type: message/rfc822\n\n" * (MAX_MAIL_NESTING + 1), "nested past the limit"),
        (b"To: " + b"a" * (MAX_MAIL_HEADER_CHARACTERS + 1), "header past the limit"),
    ],
    ids=["foreign", "encrypted", "deep", "long"],
)
def test_an_unreadable_message_says_why(texts, content, reason):
    with pytest.raises(HoloQAError, match=reason):
        texts(content)


def test_damage_gives_text_or_a_reason(texts):
    sent = message("Café", "Plain é.")
    sent.add_alternative("<p>Rich é.", subtype="html", cte="base64")
    sent.add_attachment(b"\0", "application", "pdf", filename="é.pdf")
    sent.add_attachment(message("Inner", "Body."))
    for number, part in enumerate(
        part for part in sent.walk() if part.get_content_maintype() == "multipart"
    ):
        part.set_boundary(f"b{number}")
    rng, n_read = random.Random(0), 0
    for _ in range(300):
        data = bytearray(bytes(sent))
        for _ in range(4):
            data[rng.randrange(len(data))] = rng.choice(b"\n\0\xff\"';=*?% a")
        try:
            n_read += bool("".join(texts(data)).encode())
        except HoloQAError:
            continue
    assert n_read > 250
