"""Reading and writing Markdown Plans, without Git."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import PLAN

from gitflow_state.errors import BadInput
from gitflow_state.formats import limits, plan_writer
from gitflow_state.formats.inputs import parse_plan, plan_from
from gitflow_state.formats.source import Source
from gitflow_state.model.plan import Plan

EXPECTED = {
    "title": "Rate limiting",
    "priority": 1,
    "objective": "Slow down clients that send too much.",
    "acceptance": [
        "The 101st request in a minute gets status 429",
        "Other clients are not affected",
    ],
    "forbidden": ["src/limit/vendor/**"],
    "risks": ["Clocks drift"],
    "verify": ["pytest -q", "ruff check"],
    "steps": [
        {
            "title": "Count requests",
            "paths": ["src/limit/**", "tests/__init__.py"],
            "checks": ["pytest -q tests/test_count.py"],
        },
        {"title": "Document it", "paths": ["docs/limits.md"]},
    ],
}


def whole(value):
    return Plan.parse(value, "Plan").dump()


def read(text):
    return whole(parse_plan(Source("-", text)).plan)


def read_plan(path):
    with plan_from(path) as written:
        return written.plan


def headings(change):
    return lambda text: "\n".join(
        change(line) if line.startswith("## ") else line for line in text.split("\n")
    )


SAVED = {
    "clean": lambda text: text,
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "stars": lambda text: text.replace("- ", "* "),
    "pluses": lambda text: text.replace("- ", "+ "),
    "bullets": lambda text: text.replace("- ", "• "),
    "brackets": lambda text: text.replace("1. ", "1) ").replace("2. ", "2) "),
    "no numbers": lambda text: text.replace("1. ", "- ").replace("2. ", "- "),
    "shallow indent": lambda text: text.replace("   - ", "  - "),
    "tabs": lambda text: text.replace("   - ", "\t- "),
    "upper case": headings(str.upper),
    "lower case": lambda text: (
        headings(str.lower)(text).replace("Paths:", "paths:").replace("Check:", "CHECK:")
    ),
    "underlined": headings(lambda line: f"{line[3:]}\n---"),
    "deeper": headings(lambda line: f"#{line}"),
    "numbered": headings(lambda line: f"## 3. {line[3:]} (final):"),
    "drift": (
        lambda text: text.replace("Risks", "Major Risks").replace(
            "Verify", "Final Integration Verify"
        )
    ),
    "a slip": lambda text: text.replace("Verify Commands", "Verfy Commands"),
    "line above": lambda text: "Exported on Monday\n\n" + text,
    "title above": lambda text: "# Plans for March\n\n" + text,
    "empty lines": lambda text: "\n\n" + text.replace("\n", "\n\n"),
    "no empty lines": lambda text: text.replace("\n\n", "\n"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "from a chat": lambda text: f"````markdown\n{text}````\n",
    "front matter": lambda text: "---\nowner: @me\n---\n" + text,
    "comments": lambda text: text.replace("Allowed:", "<!--\n- secrets/**\n-->\nAllowed:"),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_plan_reads_the_same_however_it_was_saved(how):
    assert read(SAVED[how](PLAN)) == whole(EXPECTED)


def test_bold_lines_serve_as_headings():
    plan = read(
        "# Fix\n**Goal**\nBe right\n**Files**\n- a.py\n**Steps**\n1. One\n2. Two\n**Checks**\n-"
        " `make`\n"
    )
    assert (plan["objective"], plan["verify"]) == ("Be right", ["make"])
    assert [(step["title"], step["paths"]) for step in plan["steps"]] == [
        ("One", ["a.py"]),
        ("Two", ["a.py"]),
    ]


@pytest.mark.parametrize(
    "lines",
    [
        "- src/**\n### Do NOT Modify\n- src/auth/**",
        "- src/**\n\n**Don't touch:** `src/auth/**`",
        "- `src/**` except `src/auth/**`",
        "- src/**\n  - but not src/auth/**",
        "- src/**\n- Never change `src/auth/**` here",
        "- src/**\n- `src/auth/**` (read-only)",
        "- Allowed files\n  - src/**\n- Do NOT Modify\n  - src/auth/**",
        "In scope: src/\\*\\*\n\nOff limits:\n\n- src/auth/**",
    ],
)
def test_a_path_that_the_boundary_forbids_is_never_allowed(lines):
    plan = read(f"# Fix\n## Execution Boundary\n{lines}\n")
    assert (plan["steps"][0]["paths"], plan["forbidden"]) == (["src/**"], ["src/auth/**"])


def test_what_is_out_of_scope_in_words_reaches_the_objective():
    plan = read(
        "# Fix\n## Execution Boundary\n- src/app.py\n\nOut of scope:\n- Reformatting `src/app.py`\n"
    )
    assert plan["forbidden"] == []
    assert plan["objective"] == "Fix\nOut of scope: Reformatting `src/app.py`"


@pytest.mark.parametrize(
    ("section", "commands"),
    [
        ("- make test\n- Lint: `ruff check` must pass", ["make test", "ruff check"]),
        ("1. Units\n   - `make test`\n   - Expected: `ok`", ["make test"]),
        ('```json\n[{"label": "all", "command": "make test"}]\n```', ["make test"]),
        ("```console\n$ make test\nok\n```", ["make test"]),
        ("```sh\nmake \\\ntest\n```", ["make test"]),
        ("```sh\ncd web\nmake test\n```", ["set -e\ncd web\nmake test"]),
        (
            (
                "Preflight (informational):\n```\nmake lint\n```\nGating:\n```\nmake\n```\nManual"
                " QA:\n1. `make run`"
            ),
            ["make"],
        ),
        ("| What | Command |\n|---|---|\n| Units | `make test` |", ["make test"]),
        ("None.", []),
    ],
)
def test_only_the_commands_that_gate_are_run(section, commands):
    assert (
        read(f"# Fix\n## Execution Boundary\n- src\n## Verify Commands\n{section}\n")["verify"]
        == commands
    )


def test_steps_may_be_a_table_or_headings_of_their_own():
    table = (
        "## Steps\n| # | Step | Files | Depends on |\n|-|-|-|-|\n| 1 | One | a.py | - |\n| 2 | Two"
        " | b.py | none |"
    )
    own = "## Phase 1: One\nFiles: a.py\n## Phase 2 - Two\n### Files\n- b.py\n### Depends on\nNone"
    for text in (table, own):
        steps = read(f"# Fix\n{text}\n")["steps"]
        assert [(s["title"], s["paths"], s["dependsOn"]) for s in steps] == [
            ("One", ["a.py"], []),
            ("Two", ["b.py"], []),
        ]


def package(folder, ownership, graph):
    (folder / "manifests").mkdir()
    order = "".join(f"{n}. [phase-0{n}-part.md](./phase-0{n}-part.md)\n" for n in (1, 2, 3))
    (folder / "plan.md").write_text(
        f"# PLAN_CACHE\n## Execution Boundary\n- src/**\n## Implementation Order\n{order}"
    )
    for n in (1, 2, 3):
        body = (
            f"## Objective\nDo {n}\n## Target Files\n- `src/{n}.py` (new)\n## Suggested"
            f" Verification\n- `make {n}`\n"
        )
        (folder / f"phase-0{n}-part.md").write_text(
            f"\ufeff# Phase 0{n} - Part {n}\n{body}", newline="\r\n"
        )
    (folder / "manifests/ownership.json").write_text(json.dumps(ownership))
    (folder / "manifests/dependency-graph.json").write_text(json.dumps(graph))


@pytest.mark.parametrize(
    ("ownership", "graph"),
    [
        (
            {"phases": [{"id": "P02", "owned_files": ["lib/**"]}], "do_not_modify": ["cli/**"]},
            {
                "nodes": [{"id": "P01"}],
                "edges": [{"from": "P01", "to": "P02"}, {"from": "P01", "to": "P03"}],
            },
        ),
        (
            {
                "phases": [{"phase": "phase-02-renamed", "files": ["lib/**"]}],
                "do_not_modify": ["cli/**"],
            },
            {"nodes": [{"id": f"phase-0{n}-x", "depends_on": ["phase-01-x"]} for n in (2, 3)]},
        ),
        (
            {"phase-02": ["lib/**"], "execution_boundary": {"do_not_modify": ["cli/**"]}},
            {"nodes": ["phase-01"], "edges": [["phase-01", "phase-02"], ["phase-01", "phase-03"]]},
        ),
    ],
)
def test_phase_files_and_manifests_give_the_steps(tmp_path, ownership, graph):
    package(tmp_path, ownership, graph)
    plan = whole(read_plan(str(tmp_path)))
    assert plan["forbidden"] == ["cli/**"]
    assert [
        (s["title"], s["description"], s["paths"], s["checks"], s["dependsOn"])
        for s in plan["steps"]
    ] == [
        ("Part 1", "Do 1", ["src/1.py"], ["make 1"], []),
        ("Part 2", "Do 2", ["src/2.py", "lib/**"], ["make 2"], ["S1"]),
        ("Part 3", "Do 3", ["src/3.py"], ["make 3"], ["S1"]),
    ]


def test_a_missing_phase_is_named(tmp_path):
    package(tmp_path, {"phase-07": ["a"]}, {})
    with pytest.raises(BadInput, match="'phase-07', which the Plan lacks"):
        read_plan(str(tmp_path))
    (tmp_path / "phase-02-part.md").unlink()
    with pytest.raises(BadInput, match=r"line 6 names phase-02-part\.md"):
        read_plan(str(tmp_path))


@pytest.mark.parametrize("text", ["", "Dear all,\nplease fix it.\n", "a,b\n1,2\n"])
def test_a_file_that_is_no_plan_is_told_the_headings(text):
    with pytest.raises(BadInput, match="neither JSON") as refusal:
        read(text)
    assert "Execution Boundary" in refusal.value.lines[0]


@pytest.mark.parametrize("form", ["\ufeff{}", "\n\n{}\n", "My plan\n\n{}", "```json\n{}\n```\n"])
def test_a_json_plan_reads_the_same_however_it_was_saved(form):
    assert read(form.format(json.dumps(EXPECTED, indent=1).replace("\n", "\r\n"))) == whole(
        EXPECTED
    )


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ('{"a":' + "[" * limits.NESTING + "]" * limits.NESTING + "}", "input_too_deep"),
        ("[" * 100_000, "input_too_deep"),
        ("- " * 5000 + "x", "input_too_deep"),
        ("".join(f"{' ' * n}- x\n" for n in range(limits.NESTING + 1)), "input_too_deep"),
        ("---\ntitle: " + "[" * 99 + "]" * 99 + "\n---\n", "input_too_deep"),
        ("\n" * (limits.MARKDOWN_LINES + 1), "input_too_large"),
        ("# Fix\n## Steps\n" + "- a.py\n" * (limits.STEPS + 1), "input_too_large"),
    ],
    ids=range(7),
)
def test_input_past_a_limit_is_refused(text, code):
    with pytest.raises(BadInput) as refusal:
        read(text)
    assert refusal.value.code == code


PIECES = [
    *'ab1 \n\t`*_#>-|:"\\[]().,/é\x1b\r\u00a0\u200b\u202e😀•',
    "```",
    "~~~",
    "<!--",
    "-->",
    "[x] ",
    "1. ",
    "- ",
    "---",
    "## Risks",
    "Paths: ",
    "Goal",
    "Phase 1",
    "none",
    "S1: ",
    " except ",
    "not ",
    "**",
    "phase-1.md",
    "Manual: ",
    "$ ",
]
words = st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join).filter(str.strip)
some = st.lists(words, max_size=2)
paths = st.lists(
    words.filter(lambda p: not re.search(r"^[\s./]*[/:]|\.\.|\s/", p)), min_size=1, max_size=4
)


@st.composite
def plans(draw):
    ids = draw(
        st.lists(
            st.sampled_from(["S1", "S2", "S3", "1", "2", "a.b", "1.2", "T001", "none", "s1"]),
            min_size=1,
            max_size=3,
            unique=True,
        )
    )
    steps = [
        {
            "id": name,
            "title": draw(words),
            "description": draw(words | st.just("")),
            "paths": draw(paths),
            "checks": draw(some),
            "dependsOn": [other for other in ids[:n] if draw(st.booleans())],
        }
        for n, name in enumerate(ids)
    ]
    optional = {
        "objective": words,
        "acceptance": some,
        "risks": some,
        "verify": some,
        "forbidden": paths,
        "priority": st.integers(0, 4),
        "knowledgeImpact": st.sampled_from(["none", "update"]),
        "knowledgeImpactReason": words,
        "graphUse": st.just("code-aware"),
        "dependsOn": st.just(["TASK-A", "TASK-B"]),
    }
    return whole(
        draw(st.fixed_dictionaries({"title": words, "steps": st.just(steps)}, optional=optional))
    )


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(plans())
def test_any_plan_reads_back_the_same_and_prints_no_escape(plan):
    text = plan_writer.write(plan)
    assert text.replace("\n", "").isprintable()
    assert read(text) == plan
