"""`report`: the page, as a browser lays it out, and the Markdown."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt

HOSTILE = (
    '"><script>alert(1)</script><img src=x> **b** [l](u) `c` | &amp; @name #12 \x1b[2J\n# forged'
)
CHROMIUM = [
    "chromium",
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    *["--no-sandbox"] * (os.geteuid() == 0),
]
# The page has no script, so a frame around it does the measuring.
MEASURE = """<iframe id=f style="width:375px;height:700px;border:0" srcdoc="%s"></iframe><script>
f.onload = () => {
  const page = f.contentDocument, style = getComputedStyle(page.body);
  document.body.textContent = JSON.stringify({
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    paper: style.backgroundColor, ink: style.color,
    injected: page.querySelectorAll("script, img").length,
    nodes: [...page.querySelectorAll(".node")]
        .map(node => [node.hash, node.getBoundingClientRect().left]),
    broken: [...page.querySelectorAll("a")]
        .filter(a => !page.getElementById(a.hash.slice(1))).length,
  });
};</script>"""


@pytest.fixture
def busy(project):
    """A merged Task, and a Milestone of three that follow one another, which are returned."""
    project.merged(None, {"paths": ["src"], "checks": ["true"]}, title=HOSTILE, objective="x" * 300)
    chain = []
    for title in (HOSTILE, "Second", "Third"):
        chain.append(project.new_task(title=title, dependsOn=list(chain))["id"])
    project.approve(
        project.wf(
            "milestone", "new", HOSTILE, *(word for t in chain[::-1] for word in ("--task", t))
        )
    )
    return chain


def test_the_page_is_one_file_with_board_graph_timeline_evidence_and_reviews(
    project, busy, tmp_path
):
    assert project.wf("report", "--output", tmp_path / "r.html")["output"] == str(
        tmp_path / "r.html"
    )
    page = (tmp_path / "r.html").read_text()
    assert page == project.run("report").out
    assert (page.count('class="card"'), page.count('class="edge"')) == (4, 3)
    for words in (
        "0 of 3 merged",
        "Tester accepted the Result (relayed)",
        "passed in",
        "Review round 1: approved",
    ):
        assert words in page
    assert not re.search(r"<(script|img|link)|href=\"[^#]|@import|url\([^#]|\x1b", page)
    assert "&lt;script&gt;alert(1)" in page
    assert project.run("report", busy[1]).out.count('class="card"') == 1


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_browser_fits_the_page_on_a_phone_in_light_and_dark(project, busy, tmp_path):
    frame = tmp_path / "frame.html"
    frame.write_text(MEASURE % html.escape(project.run("report").out))
    for scheme, is_dark in ((1, False), (0, True)):
        options = [
            f"--user-data-dir={tmp_path}/profile",
            f"--blink-settings=preferredColorScheme={scheme}",
        ]
        done = subprocess.run(
            [*CHROMIUM, *options, "--dump-dom", frame.as_uri()], capture_output=True, timeout=120
        )
        seen = json.loads(re.search(rb"<body>(\{.*\})", done.stdout)[1])
        paper, ink = (sum(map(int, re.findall(r"\d+", seen[key]))) / 3 for key in ("paper", "ink"))
        assert (paper < ink) == is_dark and abs(paper - ink) > 180
        assert (seen["overflow"], seen["injected"], seen["broken"]) == (0, 0, 0)
        assert [name for name, _ in sorted(seen["nodes"], key=lambda node: node[1])] == [
            f"#{task}" for task in busy
        ]


def test_at_a_terminal_the_page_goes_to_a_file_outside_the_work_tree(project):
    assert ".git/workflow/report.html" in project.at_terminal("report", typed="").out
    assert "There are no Tasks yet" in (project.path / ".git/workflow/report.html").read_text()
    assert project.git("status", "--porcelain") == ""


def test_a_file_that_cannot_be_written_is_bad_input(project):
    assert (
        project.refused("report", "--output", "no/such/folder.html", status=2)["code"]
        == "cannot_write"
    )


def test_markdown_gives_the_current_task_and_keeps_its_text_as_text(project):
    step = {"title": HOSTILE, "paths": ["src"], "checks": ["echo `true` '``'"]}
    task = project.accepted(
        None, step, title=HOSTILE, objective="1. " + HOSTILE, risks=["- " + HOSTILE, "    ---"]
    )

    text = project.run("report", "--markdown").out

    shown = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)
    assert set(re.findall(r"<(\w+)", shown)) == {"h2", "h3", "p", "ul", "li", "code", "strong"}
    assert shown.count("<h2>") == 1 and shown.count("<ul>") == shown.count("<h3>")
    assert "<code>@name</code> <code>#12</code>" in shown
    plain = html.unescape(re.sub("<.*?>", "", shown))
    assert HOSTILE.partition("\x1b")[0] in plain and "echo `true` '``' passed" in plain
    assert task in plain and "Accepted: Tester, relayed" in plain and "src/limit.py +1 -0" in plain
