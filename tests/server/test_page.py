import pytest
from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure
from playwright.sync_api import expect

from holoqa.paper.figures import data_uri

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
    tab.goto("about:blank")  # or the last question would be restored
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


def open_document(card):
    card.get_by_role("button", name="Open document").click()
    return card.get_by_role("region", name="Document")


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
    expect(best.locator("cite")).to_have_text("papers/<img src=x onerror=alert(1)>.txt, line 1")
    expect(open_document(best)).to_contain_text("<script>alert(1)</script>")
    expect(page.locator("#served")).to_contain_text("<img src=x onerror=alert(1)>.txt")
    best.get_by_role("button", name="Tokens").click()
    expect(best.locator(".word").nth(3)).to_have_text("script")
    expect(page.locator("main").locator("script, img, b")).to_have_count(0)


def test_no_answer_replaces_earlier_answers(page):
    expect(ask(page, QUESTION, PASSAGE)).to_be_visible()
    best = ask(page, QUESTION, " ")
    expect(page.get_by_role("status")).to_contain_text("No answer.")
    expect(best).to_have_count(0)


def test_an_answer_opens_its_document_at_the_place(page):
    best = ask(page, "Who dredged the channel?")
    expect(best.locator(".section")).to_have_text("Harbour › Dredging")
    document = open_document(best)
    expect(document.locator("mark")).to_have_text("Van Oord")
    expect(document.locator("mark")).to_be_in_viewport()
    expect(document.locator("h3")).to_contain_text(["Berth 29", "Dredging", "Buoy 0"])
    for name, n_headings in [("Earlier", 40), ("Later", 60), ("Later", 61)]:
        document.get_by_role("button", name=name).click()
        expect(document.locator("h3").filter(has_not_text="Harbour")).to_have_count(n_headings)
    berths, buoys = ([f"{name} {n}" for n in range(30)] for name in ("Berth", "Buoy"))
    expect(document.locator("h3")).to_have_text(["Harbour", *berths, "Dredging", *buoys])
    expect(document.get_by_role("button")).to_have_count(0)


def test_a_tables_answer_is_a_row_under_its_column_names(page):
    best = ask(page, "What is the price of the bracket?")
    expect(best.locator("blockquote th")).to_have_text(["Part", "Price"])
    expect(best.locator("blockquote td")).to_have_text(["Bracket", "$7.15"])
    expect(best.locator("blockquote td mark")).to_contain_text("7.15")
    document = open_document(best)
    expect(document.locator("th")).to_have_text(["Part", "Colour", "Price"])
    expect(document.locator("tr:has(mark) td")).to_have_text(["Bracket", "", "$7.15"])


def test_a_pasted_tables_answer_is_a_row_too(page):
    table = "| Part | Price |\n| --- | --- |\n| 🔩 Bolt | $2.10 |\n| 🚪 Hinge | $4.20 |"
    best = ask(page, "What is the price of the hinge?", table)
    expect(best.locator("th")).to_have_text(["Part", "Price"])
    expect(best.locator("td")).to_have_text(["🚪 Hinge", "$4.20"])


@pytest.mark.parametrize(("score", "is_doubtful"), [(0.49, True), (0.5, False)])
def test_a_doubtful_answer_says_so(page, score, is_doubtful):
    def rescore(route):
        best, *_ = route.fetch().json()["answers"]
        route.fulfill(json={"answers": [{**best, "score": score}]})

    page.route("**/ask", rescore)
    best = ask(page, QUESTION, PASSAGE)
    expect(best).to_have_css("border-top-style", "dashed" if is_doubtful else "solid")
    expect(best.get_by_text("Doubtful")).to_be_visible(visible=is_doubtful)


def test_no_answer_offers_the_closest_passages(page, server):
    question = "Which composer wrote an opera about Saturn for the Tamar?"
    assert not server.ask(question)
    ask(page, question)
    expect(page.get_by_role("status")).to_contain_text("No answer.")
    closest = page.locator("#answers > li").filter(has_text="papers/notes/bridge.md")
    expect(open_document(closest)).to_contain_text("four lanes")
    expect(page.locator("#answers h2")).to_have_count(0)


def test_served_and_skipped_files_are_listed(page):
    page.get_by_text("Skipped: 1").click()
    expect(page.locator("#skipped li")).to_contain_text("papers/empty.pdf")
    page.get_by_text("Documents served: 7").click()
    page.get_by_text("papers/lease.txt").click()
    expect(page.get_by_text("The lease was signed in Leeds.")).to_be_visible()


def test_questions_survive_reload_and_back(page):
    best = ask(page, "When was the boiler serviced?")
    expect(best).to_contain_text("2019")
    link = page.url
    expect(ask(page, QUESTION, PASSAGE)).to_contain_text("1961")
    page.reload()
    expect(best).to_contain_text("1961")
    expect(page.get_by_label("Passage", exact=True)).to_have_value(PASSAGE)
    page.go_back()
    expect(best).to_contain_text("2019")
    expect(page.get_by_label("Question")).to_have_value("When was the boiler serviced?")
    page.go_back()
    expect(best).to_have_count(0)
    page.goto("about:blank")
    page.goto(link)
    expect(best).to_contain_text("2019")


def test_right_to_left_text_runs_from_the_right_whatever_it_begins_with(page):
    best = ask(page, "When?", "PDF הגשר החדש נפתח לתנועה בשנת 1961")
    expect(best.locator("blockquote")).to_have_css("direction", "rtl")
    ask(page, QUESTION, f"גשר {SENTENCE}")
    expect(best.locator("blockquote")).to_have_css("direction", "ltr")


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
    page.get_by_label("Your documents").check()
    ask(page, "What is the price of the washer?")
    expect(open_document(best).locator("mark")).to_be_visible()
    page.get_by_text("Documents served").click()
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_the_papers_report_fits_a_phone_and_its_figures_stay_legible(tab):
    word = "notes" * 20
    table = {"caption": word, "header": ["F1"] * 30, "rows": [[84.5] * 30]}
    plot = {"caption": word, "draw": Figure}
    section = {"title": "Neighbours", "provenance": word, "tables": [table], "plots": [plot]}
    template = Environment(loader=PackageLoader("holoqa.paper", ".")).get_template("report.html")
    tab.goto("about:blank")
    tab.set_viewport_size({"width": 320, "height": 600})
    tab.set_content(template.render(sections=[section], data_uri=data_uri))
    assert tab.evaluate("document.documentElement.scrollWidth") <= 320
    assert tab.locator("img").bounding_box()["width"] > 600
