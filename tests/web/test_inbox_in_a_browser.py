"""The inbox as a person uses it, in Chromium."""

import json

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

LIMIT = "LIMIT = 1\n\n\ndef allows(count):\n    return count < LIMIT\n"
HOSTILE = '<img src=x onerror="alert(1)"> \u202e'
RECORD_NOTIFICATIONS = """
window.Notification = class { static permission = "granted";
  constructor(title) { (window.notified ??= []).push(title); } };
"""


def result(project, files=None, *steps, **fields):
    task = project.completed(files or {"src/limit.py": LIMIT}, *steps, **fields)
    project.wf("review", "submit", "--verdict", "APPROVED")
    return task


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def open_page(page, server, record):
    page.goto(server.address)
    page.goto(f"{server.root}open/{record}")


def comment(page, line, text, through=None):
    button(page, f"Comment on line {line}").first.click()
    if through:
        button(page, f"Comment on line {through}").first.click(modifiers=["Shift"])
    with page.expect_response(lambda got: text in (got.request.post_data or "")):
        page.locator("textarea:focus").fill(text)


def test_a_gate_appears_comments_become_findings_and_the_repair_is_merged(project, serve, page):
    project.approve(project.wf("policy", "set", "approval", "witnessed"))
    page.add_init_script(RECORD_NOTIFICATIONS)
    page.goto(serve(project).address)
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    page.wait_for_timeout(500)  # it has heard of the empty inbox

    task = project.new_task()["id"]
    expect(page).to_have_title("(1) Inbox · project")
    assert page.evaluate("window.notified") == ["Rate limiting"]
    page.get_by_role("link", name="Rate limiting").click()
    button(page, "Approve").click()
    expect(page.locator("#said")).to_have_text("Approved: Rate limiting")

    project.wf("step", "start")
    project.commit({"src/limit.py": LIMIT, "src/other.py": "OTHER = 1\n"})
    project.wf("step", "complete")
    project.at_terminal("review", "submit", "--verdict", "APPROVED", typed="n\n")
    page.locator(".list").get_by_role("link", name="Rate limiting").click()
    comment(page, 1, "Make it 100")
    comment(page, 4, "Allow the last one too", through=5)
    button(page, "Request changes (2)").click()
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()

    assert "Make it 100 (src/limit.py:1, `LIMIT = 1`)" in project.next()["step"]["description"]
    repair = {"src/limit.py": LIMIT.replace("= 1", "= 100")}
    answer = project.follow(lambda _: repair, until=("respond",))[-1]
    assert [(one["summary"], one["evidence"]) for one in answer["findings"]] == [
        ("Make it 100", "src/limit.py:1, `LIMIT = 1`"),
        ("Allow the last one too", "src/limit.py:4-5, `def allows(count):`"),
    ]
    decisions = ["--accept", "F1", "Raised it", "--reject", "F2", "It counts from 0"]
    project.wf("review", "respond", *decisions)
    project.at_terminal("review", "submit", "--verdict", "APPROVED", typed="n\n")

    page.locator(".list").get_by_role("link", name="Rate limiting").click()
    expect(page.locator(".code.add, .code.del")).to_have_text(["LIMIT = 1", "LIMIT = 100"])
    expect(page.locator(".reply")).to_contain_text(["accepted Raised it", "declined It counts"])
    page.get_by_role("link", name="The whole change").click()
    expect(page.locator(".file")).to_have_count(2)
    button(page, "Approve").click()
    expect(page.locator("#said")).to_contain_text("Approved")
    assert project.wf("advance")["status"] == "merged"
    assert project.show(task)["acceptance"]["channel"] == "inbox"
    assert project.wf("verify", "--accepted")["ok"]


def test_drafts_and_seen_marks_outlast_the_server_and_a_mark_ends_with_a_change(
    project, serve, page
):
    task = result(project, {"src/a.py": LIMIT, "src/b.py": LIMIT, "src/c.py": LIMIT})
    server = serve(project)
    open_page(page, server, task)
    comment(page, 1, "Half a thought")
    for place in (1, 2):
        with page.expect_response("**/seen"):
            page.get_by_label("Seen").nth(place).check()
    server.stop()
    expect(page.locator("#stopped")).to_be_visible()

    project.wf("task", "reopen", "--reason", "More")
    project.follow(lambda _: {"src/c.py": "C = 2\n"}, until=("approve",))
    open_page(page, serve(project), task)
    expect(page.locator("tr textarea")).to_have_value("Half a thought")
    expect(page.locator(".folded .fold")).to_have_text(["src/b.py"])


def test_a_gate_that_changes_under_an_open_page_cannot_be_approved_there(project, serve, page):
    task = project.new_task()["id"]
    open_page(page, serve(project), task)
    project.wf("task", "plan", "--path", "setup.cfg")
    expect(button(page, "Approve")).to_be_disabled()
    page.get_by_role("link", name="Show it as it is now").click()
    expect(page.locator(".chip")).to_have_text(["src/**", "setup.cfg"])

    button(page, "Comment on Step S1").click()
    page.keyboard.type("Leave the settings alone")
    button(page, "Request changes (1)").click()
    expect(page.locator("#said")).to_contain_text("Sent back")
    assert "On Step S1: Leave the settings alone" in project.next()["why"]


def test_several_gates_are_approved_by_keyboard(project, serve, page):
    tasks = [project.new_task(title=title)["id"] for title in ("One", "Two", "Three")]
    page.goto(serve(project).address)
    expect(page).to_have_title("(3) Inbox · project")
    for key in ("j", "x", "j", "j", "x", "a", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".title")).to_contain_text(["One", "Three"])
    page.wait_for_load_state()
    for key in ("a", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".list b")).to_have_text(["Two"])
    assert [project.show(task)["status"] == "authorized" for task in tasks] == [True, False, True]


def test_a_blocked_task_takes_its_answer(project, serve, page):
    task = project.started()
    project.wf("task", "block", "--reason", "Per user or per address?")
    open_page(page, serve(project), task)
    expect(page.get_by_text("Per user or per address?")).to_be_visible()
    page.get_by_label("Your answer").fill("Per user")
    page.reload()
    button(page, "Answer and unblock").click()
    expect(page.locator("#said")).to_contain_text("Answered")
    expect(page.get_by_text("Authorize this Plan?")).to_be_visible()
    assert project.show(task)["reason"] == "Per user"


def test_a_person_reviews_work_that_has_no_reviewer_and_keeps_each_earlier_comment(
    project, serve, page
):
    task = project.completed({"src/caf\udce9.py": LIMIT})
    page.goto(serve(project).address)
    for number, text in enumerate(("First", "Second")):
        page.get_by_text("You can review it").click()
        comment(page, 1, text)
        button(page, "Request changes (1)").click()
        expect(page.locator("#said")).to_contain_text("Sent back")
        repair = {"src/caf\udce9.py": f"LIMIT = {number + 2}\n"}
        finding = project.follow(lambda _, files=repair: files, until=("respond",))[-1]["findings"]
        project.wf("review", "respond", "--accept", finding[0]["id"], "Done")
    page.get_by_text("You can review it").click()
    expect(page.locator(".thread")).to_contain_text(["First", "Second"])
    button(page, "Approve").click()
    expect(page.locator("#said")).to_contain_text("Approved")
    assert project.show(task)["status"] == "accepted"


def test_a_diff_keeps_text_as_text_and_names_what_it_does_not_show(project, serve, page):
    files = {
        "src/a.py": f"# {HOSTILE}\u200b\n",
        "src/<b>.bin": "\0\1",
        "src/huge.txt": "line\n" * 10_000_000,
        "package-lock.json": "{}\n",
        ".github/workflows/ci.yml": "on: push\n",
        **{f"src/z{number}.py": f"Z = {number}\n" for number in range(30)},
    }
    open_page(page, serve(project), result(project, files, "**", title=HOSTILE))
    expect(page.locator("h1")).to_have_text('<img src=x onerror="alert(1)"> \\u202e')
    expect(page.locator(".fold").first).to_have_text(".github/workflows/ci.yml")
    page.locator(".fold", has_text="src/a.py").scroll_into_view_if_needed()
    expect(page.locator("mark")).to_have_text(["U+202E", "U+200B"])
    expect(page.get_by_text("binary or larger")).to_contain_text(["2 Bytes", "50.0 MB"])
    expect(page.locator(".folded .fold")).to_have_text(["package-lock.json"])
    page.locator(".fold", has_text="src/z9.py").scroll_into_view_if_needed()
    expect(page.locator(".code", has_text="Z = 9")).to_be_visible()
    assert page.locator("main img").count() == 0


@pytest.fixture
def authenticator(page):
    session = page.context.new_cdp_session(page)
    session.send("WebAuthn.enable")
    options = {"protocol": "ctap2", "transport": "internal"}
    options |= {"hasUserVerification": True, "isUserVerified": True}
    return session, session.send("WebAuthn.addVirtualAuthenticator", {"options": options})


def enrol(page, server):
    page.goto(server.address)
    page.get_by_role("link", name="Keys").click()
    button(page, "Add a passkey").click()
    expect(page.locator("#said")).to_contain_text("SHA256:")
    fingerprint = page.locator("#said").inner_text().split()[-1]
    assert server.until(r"passkey (\S+), for tester@example.com\? \[y/N\]")[1] == fingerprint
    server.type("y\n")
    button(page, "Approve").click()
    expect(page.locator("#said")).to_contain_text("Approved")
    page.get_by_role("link", name="Keys").click()
    button(page, "Require signatures").click()
    expect(page.get_by_text("Add a second key first")).to_be_visible()
    sign(page)


def sign(page):
    button(page, "Approve with a passkey").click()
    expect(page.locator("#said")).to_contain_text("Signed")


def test_a_touch_is_a_signature_that_a_fresh_clone_checks(project, serve, page, authenticator):
    remote = project.add_remote()
    enrol(page, serve(project))
    server = serve(project, at_terminal=False)  # as an agent would start it
    task = project.new_task()["id"]
    open_page(page, server, task)
    expect(button(page, "Approve")).to_have_count(0)
    sign(page)
    project.follow(lambda _: {"src/limit.py": LIMIT}, until=("approve",))
    page.goto(f"{server.root}open/{task}")
    sign(page)
    project.follow()
    assert "signed with a passkey" in project.note()
    project.wf("sync")
    project.git("push", "-q")

    fresh, approvers = remote.clone("fresh"), project.path.with_name("approvers")
    fresh.wf("sync", "--fetch-only")
    approvers.write_text("\n".join(project.wf("policy", "show")["approvers"]))
    assert fresh.wf("verify", "--accepted", "--approvers", approvers)["ok"]


TOUCH = """async ([other, verification]) => {
  const at = document.body.dataset.root + "static/";
  const { post, shown } = await import(at + "page.js");
  const { touchFor } = await import(at + "passkeys.js");
  const get = navigator.credentials.get.bind(navigator.credentials);
  navigator.credentials.get = ({ publicKey }) =>
    get({ publicKey: { ...publicKey, userVerification: verification } });
  const touch = await touchFor(shown()[0]);
  return post("approve", { ...(other ?? shown()[0]), touch }).catch((error) => error.message);
}"""


def test_a_touch_for_another_gate_or_without_verification_is_refused(
    project, serve, page, authenticator
):
    server = serve(project)
    enrol(page, server)
    tasks = [project.new_task(title=title)["id"] for title in ("One", "Two")]
    page.goto(f"{server.root}open/{tasks[1]}")
    other = {"id": tasks[1], "key": page.locator("[data-key]").get_attribute("data-key")}
    page.goto(f"{server.root}open/{tasks[0]}")
    assert "signature" in page.evaluate(TOUCH, [other, "required"])

    session, made = authenticator
    session.send("WebAuthn.setResponseOverrideBits", {**made, "isBadUV": True})
    page.reload()
    assert "PIN" in page.evaluate(TOUCH, [None, "discouraged"])
    assert {project.show(task)["status"] for task in tasks} == {"awaiting_execution_authorization"}


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_each_page_passes_axe_and_fits_a_narrow_window(project, serve, page, scheme):
    blocked = project.authorized(title="Blocked")
    project.wf("task", "block", "--id", blocked, "--reason", "Why?")
    task = result(project, {"src/app.py": "line 1\n# new\ndef f(): return 'a', 1\n"})
    members = [project.new_task(title=title)["id"] for title in ("One", "Two")]
    milestone = project.wf("milestone", "new", "Both", "--task", *members)["id"]
    plan = project.new_task(title="A Plan")["id"]
    server = serve(project)
    page.emulate_media(color_scheme=scheme)
    page.goto(server.address)
    paths = ["", "board", "keys", "search?q=rate", "search?q=nothing", f"open/{task}?split"]
    paths += [f"open/{record}" for record in (task, plan, blocked, milestone)]
    paths += [f"history/{task}", f"history/{milestone}", f"several?id={task}&id={plan}"]
    for path in paths:
        page.set_viewport_size({"width": 1280, "height": 860})
        assert page.goto(server.root + path).ok, path
        found = Axe().run(page).response["violations"]
        assert not found, json.dumps([path, [(one["id"], one["nodes"][0]) for one in found]])
        page.set_viewport_size({"width": 360, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
