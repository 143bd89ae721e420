from email.message import EmailMessage

import pytest

import ctrlsum_plugin

ASKED = "The ferry will run all winter. Can you find a second crew?"
ANSWER = "Yes, two deckhands start in May."
QUOTED = f"On Mon, 3 Mar 2025 at 09:05, Ann Lee <ann@example.org> wrote:\n> {ASKED}\n"
COPIED = (
    "-----Original Message-----\nFrom: Ann Lee [mailto:ann@example.org]\n"
    f"Sent: Monday, March 3, 2025 9:05 AM\nTo: Bo Wu\nSubject: Ferry\n\n{ASKED}\n"
)
THREAD = [("Ann Lee", ASKED), ("Bo Wu", ANSWER)]


def mail(text, sender="Bo Wu", subject="Re: Ferry", day=4, html=None, **headers):
    message = EmailMessage()
    message["From"] = f"{sender} <{sender[:2].lower()}@example.org>"
    message["Subject"] = subject
    message["Date"] = f"{day} Mar 2025 09:05 +0000"
    for name, value in headers.items():
        message[name.replace("_", "-")] = value
    message.set_content(text)
    if html:
        message.add_alternative(html, "html")
    return message


def mbox(*messages):
    return b"\n".join(b"From - Mon Mar  3 09:05:00 2025\n" + bytes(each) for each in messages)


def turns(found):
    """Each sender's words, less boilerplate."""
    text = found.text
    for mark in (mark for mark in found.kinds if mark.value == "boilerplate"):
        text = text[: mark.start] + " " * (mark.end - mark.start) + text[mark.end :]
    return [(mark.value, " ".join(text[mark.start : mark.end].split())) for mark in found.speakers]


FIRST = mail(ASKED, "Ann Lee", "Ferry", 3, Message_ID="<1@example.org>")
REPLIES = {
    "above": f"{ANSWER}\n\n{QUOTED}",
    "below": f"{QUOTED}\n{ANSWER}",
    "between": QUOTED.replace(" Can", f"\n\n{ANSWER}\n\n> Can"),
    "wrapped introduction": f"{ANSWER}\n\n" + QUOTED.replace("<ann", "<\nann"),
    "German": f"{ANSWER}\n\nAm 03.03.25 um 09:05 schrieb Ann Lee:\n> {ASKED}",
    "Outlook": f"{ANSWER}\n\n{COPIED}",
    "typed into the copy": COPIED.replace("crew?", f"crew? {ANSWER}"),
    "signature": f"{ANSWER}\n-- \nBo Wu\nThe harbour office is open all year.\n\n{QUOTED}",
    "closing": f"{ANSWER}\n\nKind regards,\nBo\nHarbour Office\nTel. 555 0100\n\n{COPIED}",
    "name": f"{ANSWER}\n\nBo\n\nThis e-mail is confidential and meant for you alone.",
    "phone": f"{ANSWER}\n\nSent from my iPhone\n\n> " + QUOTED.replace("\n>", "\n>\n>"),
}


@pytest.mark.parametrize("style", REPLIES)
def test_a_thread_has_each_message_once_and_in_order(document, style):
    found = document("a.mbox", mbox(mail(REPLIES[style]), FIRST))
    assert (turns(found), found.title, found.notes) == (THREAD, "Ferry", ())


@pytest.mark.parametrize(
    "earlier",
    [
        "<div class=gmail_signature>Bo Wu<br>The harbour office is open all year.</div>"
        "<div class=gmail_quote><div>On Mon, 3 Mar 2025, Ann Lee &lt;<a href=#>ann@example.org</a>"
        f"&gt; wrote:<br></div><blockquote class=gmail_quote><p>{ASKED}</p></blockquote></div>",
        "<hr><div><b>From:</b> Ann Lee &lt;ann@example.org&gt;<br><b>Sent:</b> 3 March 2025<br>"
        f"<b>To:</b> Bo Wu<br><b>Subject:</b> Ferry</div><div>{ASKED}</div>",
    ],
    ids=["Gmail", "Outlook"],
)
def test_html_is_read_as_a_person_sees_it(document, earlier):
    own = (
        "<p hidden>Bid 5.</p><blockquote>It has <s>not</s> sold 10<sup>6</sup> seats.</blockquote>"
    )
    reply = mail("Bid 5. It has not sold 106 seats.", html=own + earlier)
    found = document("a.mbox", mbox(FIRST, reply))
    assert found.text == f"{ASKED}\n\nIt has sold 10^6 seats."


@pytest.mark.parametrize("style", ["above", "Outlook"])
def test_a_lone_reply_says_that_its_quotes_were_left_out(document, style):
    found = document("a.eml", bytes(mail(REPLIES[style])))
    assert turns(found) == THREAD[1:] and "left out quoted text" in found.notes[0]


@pytest.mark.parametrize("tag", ["[Bo] ", "\nBW: ", "\nBo Wu> "])
def test_a_lone_reply_keeps_the_answers_that_its_sender_signs(document, tag):
    found = document("a.eml", bytes(mail(COPIED.replace("crew?", f"crew? {tag}{ANSWER}"))))
    assert (turns(found), found.notes) == (THREAD, ())


@pytest.mark.parametrize("quote", [COPIED, QUOTED])
def test_answers_that_are_said_to_be_in_the_quote_are_kept(document, quote):
    own = "My answers are below."
    reply = mail(f"{own}\n\n" + quote.replace("crew?", f"crew? {ANSWER}"))
    alone = document("a.eml", bytes(reply))
    assert ANSWER in alone.text and turns(alone) == [("Bo Wu", own)]
    assert "no speaker" in alone.notes[0]
    thread = document("a.mbox", mbox(FIRST, reply))
    assert turns(thread) == [THREAD[0], ("Bo Wu", f"{own} {ANSWER}")]


def test_a_number_wrapped_in_flowed_text_and_a_wrong_charset_are_undone(document):
    head = "Subject: Fare\nContent-Type: text/plain; charset=latin1; format=flowed; delsp=yes"
    assert document("a.eml", f"{head}\n\nIt costs £10 \n00.").text == "It costs £1000."


@pytest.mark.parametrize(
    ("subject", "forwarded"),
    [
        ("FW: Ferry", COPIED),
        ("Re: Boats", COPIED.replace("Original", "Forwarded")),
        ("Boats", "Begin forwarded message:\n\n> " + COPIED[27:].replace("\n", "\n> ")),
        ("Fwd: Ferry", QUOTED),
    ],
)
def test_forwarded_text_stands_under_its_own_sender(document, subject, forwarded):
    message = mail(f"{ANSWER}\n\n{forwarded}", subject=subject)
    assert turns(document("a.eml", bytes(message))) == THREAD
    again = mail(f"{ANSWER}\n\n{forwarded}", subject=subject, References="<1@example.org>")
    assert turns(document("a.mbox", mbox(FIRST, again))) == THREAD


def test_an_attached_message_is_read_and_other_attachments_are_named(document):
    message = mail(ANSWER)
    message.add_attachment(FIRST)
    message.add_attachment("Not read.", filename="crew list.txt")
    found = document("a.eml", bytes(message))
    assert (turns(found), found.notes) == (THREAD, ("the attachment crew list.txt was not read",))


@pytest.mark.parametrize(
    "text",
    [
        "Thanks,\nI will bring the keys on Friday.",
        "Bring these:\n- rope\n- two lamps",
        "Crew:\nBo\nCy",
        "The trip is booked.\n\nFrom: Saltwick\nTo: Marrow\nDate: 5 May",
        "The load must be\n> 20 kg",
        "The loads are\n> 20 kg by day\n> 50 kg by night",
        "Sent from my office today",
        "This message confirms that the deal is confidential.",
        "It is done.\n\n--\n\nThe next matter is the pier.",
        "Sent from my desk on Friday, the parcel was lost.",
    ],
)
def test_what_only_resembles_a_quote_or_a_signature_is_kept(document, text):
    [(_, words)] = turns(document("a.eml", bytes(mail(f"Hello.\n\n{text}"))))
    assert words.split() == ["Hello.", *text.replace("--", "").split()]


@pytest.mark.parametrize(
    "own", ["I agree. On Monday you wrote:", "The best part is what you wrote:"]
)
def test_words_that_lead_up_to_a_quote_are_kept(document, own):
    assert document("a.eml", bytes(mail(f"{own}\n> {ASKED}"))).text == own


def test_a_first_message_keeps_what_it_quotes(document):
    message = mail("The surveyor wrote:\n\n> The pier is sound.", subject="Pier")
    assert document("a.eml", bytes(message)).text == "The surveyor wrote:\n\nThe pier is sound."


def test_a_tables_row_is_one_sentence(document):
    table = "<table><tr><th>Boat<th>Cost<br>(£)<th>Day<tr><td>Tern<td>90<td>Monday</table>"
    found = document("a.eml", bytes(mail("", html=f"{table}<h2>Fares</h2>")))
    assert found.text == "Boat: Tern; Cost (£): 90; Day: Monday\n\nFares"
    assert [mark.value for mark in found.kinds] == ["table", "heading"]


def test_a_wrapped_line_is_joined_to_the_next(document):
    text = "Tickets for the winter crossings will be on sale at the pier from\nMay onwards."
    assert document("a.eml", bytes(mail(text))).text == text.replace("\n", " ")


@pytest.mark.parametrize("signature", ["Best,\nBo", "-- \nBo Wu\nHarbour Office"])
def test_a_postscript_is_kept(document, signature):
    found = document("a.eml", bytes(mail(f"{ANSWER}\n\n{signature}\n\nP.S. Bring oars")))
    assert turns(found) == [("Bo Wu", f"{ANSWER} P.S. Bring oars")]


def test_each_thread_of_a_mailbox_or_folder_is_a_document(save):
    other = mail("The pier is shut.", "Cy Fox", "Ferry", 5)
    reply = mail(REPLIES["above"], subject="Crew", In_Reply_To="<1@example.org>")
    for name, message in zip("abcd", (reply, other, FIRST, FIRST), strict=True):
        save(f"in/{name}.eml", bytes(message))
    save("in/e.eml", "It is no mail.")
    save("all.mbox", mbox(reply, other, FIRST))
    errors = []
    for path, ids in (("in", ["in/c.eml", "in/b.eml"]), ("all.mbox", ["all.mbox#1", "all.mbox#2"])):
        found = list(ctrlsum_plugin.read(path, on_error=errors.append))
        assert [each.id for each in found] == ids
        assert list(map(turns, found)) == [THREAD, [("Cy Fox", "The pier is shut.")]]
    assert list(map(str, errors)) == ["in/e.eml: has no mail headers; if it is text, name it .txt"]


@pytest.mark.parametrize("transfer", ["8bit", "base64", "quoted-printable"])
@pytest.mark.parametrize("charset", ["koi8-r", "utf-8"])
def test_mime_is_undone_whatever_the_name(document, charset, transfer):
    text = "Совет во вторник решил закрыть старый мост. " * 3
    message = mail("", "Zoë Müller")
    message.set_content(text, charset=charset, cte=transfer)
    found = document("saved", bytes(message).replace(b"\n", b"\r\n"))
    assert turns(found) == [("Zoë Müller", text.strip())]
