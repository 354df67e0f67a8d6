import pytest
from playwright.sync_api import expect

QUESTION = "When was the bridge opened?"
SENTENCE = "The 👨‍👩‍👧 bridge 🎉 was opened in 1961."
PASSAGE = f"🌉🚧 Work began in spring. {SENTENCE} It carries four lanes."


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page()


@pytest.fixture
def page(tab, server):
    """The page, which must raise no error, open no dialog and call no other server."""
    faults = []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "dialog": lambda dialog: faults.append(dialog.message) or dialog.dismiss(),
        "console": lambda message: "Security Policy" in message.text and faults.append(message),
        "request": lambda one: one.url.startswith("http://127.0.0.1:") or faults.append(one),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size({"width": 900, "height": 700})
    tab.goto(server.url)
    expect(tab.get_by_label("Question")).to_be_focused()
    yield tab
    tab.unroute_all()
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not faults


def ask(page, question, passage=None):
    if passage is not None:
        page.get_by_label("A pasted passage").check()
        page.get_by_label("Passage", exact=True).fill(passage)
    page.get_by_label("Question").fill(question)
    page.keyboard.press("Enter")
    return page.locator("#answers > li").first


def test_answers_are_ranked_with_their_scores(page, server):
    passage = "The bridge was opened in 1961. The bridge was opened in 1962."
    ask(page, QUESTION, passage)
    answers = server.ask(QUESTION, context=passage, top_k=3, min_score=0.01)
    assert len(answers) > 1
    expect(page.locator("mark")).to_have_text([one["answer"] for one in answers])
    expect(page.locator("data")).to_have_text([f"{one['score']:.2f}" for one in answers])


def test_an_answer_is_marked_in_place_after_emoji(page):
    best = ask(page, QUESTION, PASSAGE)
    expect(best.locator("blockquote")).to_have_text(SENTENCE)
    best.get_by_role("button", name="Whole passage").click()
    expect(best.locator("blockquote")).to_have_text(PASSAGE)
    expect(best.locator("mark")).to_have_text("1961")


def test_an_answer_far_into_a_long_passage(page):
    best = ask(page, QUESTION, "Nothing else 🙂 happened that year. " * 100 + PASSAGE)
    expect(best.locator("blockquote")).to_have_text(SENTENCE)
    expect(best.locator("mark")).to_have_text("1961")


def test_the_folder_answers_with_source_and_page(page):
    best = ask(page, "When was the boiler serviced?")
    expect(best.locator("cite")).to_have_text("papers/manual.pdf, page 2")
    expect(best.locator("mark")).to_contain_text("2019")


def test_markup_in_a_document_and_its_name_is_shown_as_text(page):
    best = ask(page, "When was the museum founded?")
    expect(best.locator("blockquote")).to_have_text(
        "The museum <script>alert(1)</script> was founded in 1887 <b>by Ada Finch</b> &amp; sons."
    )
    expect(best.locator("cite")).to_have_text("papers/<img src=x onerror=alert(1)>.txt")
    best.get_by_role("button", name="Tokens").click()
    expect(best.locator(".word").nth(3)).to_have_text("script")
    expect(page.locator("#answers").locator("script, img, b")).to_have_count(0)


def test_no_answer_replaces_earlier_answers(page):
    expect(ask(page, QUESTION, PASSAGE)).to_be_visible()
    best = ask(page, QUESTION, " ")
    expect(page.get_by_role("status")).to_contain_text("No answer.")
    expect(best).to_have_count(0)


def test_a_refusal_is_shown(page):
    ask(page, "  ")
    expect(page.get_by_role("status")).to_contain_text("the question is blank")


def test_half_an_emoji_can_be_pasted(page):
    page.evaluate(r"document.getElementById('passage').value = '\ud83d It opened in 1961.'")
    page.get_by_label("A pasted passage").check()
    expect(ask(page, "When did it open?").locator("mark")).to_have_text("1961")


def test_a_slow_reply_does_not_replace_a_later_one(page):
    held = []
    page.route("**/ask", lambda route: held.append(route), times=1)
    ask(page, "When does the lease end?")
    expect(page.get_by_role("status")).to_have_text("Reading…")
    best = ask(page, "When was the boiler serviced?")
    expect(best).to_contain_text("boiler")
    with page.expect_event("requestfinished"):
        held[0].continue_()
    page.wait_for_timeout(100)
    expect(best).to_contain_text("boiler")


def test_the_keyboard_alone_reaches_the_tokens(page, bare_server):
    page.goto(bare_server.url)
    expect(page.get_by_label("Passage", exact=True)).to_be_focused()
    expect(page.get_by_label("Your documents")).to_be_hidden()
    page.keyboard.insert_text(PASSAGE)
    page.keyboard.press("Tab")
    page.keyboard.insert_text(QUESTION)
    page.keyboard.press("Enter")
    expect(page.locator("mark").first).to_have_text("1961")
    for key in ("Tab", "Tab", "Tab", "Space"):
        page.keyboard.press(key)
    token = page.get_by_role("list", name="Tokens").locator("li:has(mark)")
    expect(token.locator("mark")).to_have_text("1961")
    expect(token.get_by_title("entity")).to_have_text("DATE")
    page.keyboard.press("Space")
    expect(token).to_have_count(0)


def test_a_narrow_screen_does_not_scroll_sideways(page):
    page.set_viewport_size({"width": 320, "height": 600})
    best = ask(page, QUESTION, f"The bridge {'x' * 200} was opened in 1961.")
    best.get_by_role("button", name="Tokens").click()
    expect(best.locator(".tokens")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
