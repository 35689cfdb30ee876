"""Plans in the forms that agents write, which were not meant for this tool."""

import pytest
from samples import PLAN_OF_TAGS, PLAN_OF_TASKS, PLAN_OF_TODOS
from scripted import team

from gitflow_state.formats.inputs import parse_plan
from gitflow_state.formats.source import Source


def read(text, paths=()):
    return parse_plan(Source("-", text), paths).plan


def steps(text):
    return [(step["title"], step["paths"]) for step in read(text)["steps"]]


def test_paths_come_only_from_the_entries_of_a_file_list_that_are_to_change():
    plan = read(PLAN_OF_TASKS)
    assert (plan["title"], plan["objective"]) == ("Albums", "Keep photos in albums.")
    assert steps(PLAN_OF_TASKS) == [
        ("Model", ["src/a.py", "src/b.py", "tests/test_a.py"]),
        ("Look it over", []),
    ]
    assert "import src/never.py" in plan["steps"][0]["description"]


def test_tags_serve_as_headings():
    plan = read(PLAN_OF_TAGS)
    assert plan["title"] == "Frame the messages."
    assert [(step["title"], step["paths"], step["checks"]) for step in plan["steps"]] == [
        ("Encode", ["src/encode.ts", "tests/encode.test.ts"], ["npx vitest run"]),
        ("Decode", ["src/shared.ts"], []),
    ]
    assert "src/decode.ts exists" in plan["steps"][1]["description"]


def test_the_todos_of_the_front_matter_are_the_steps():
    assert read(PLAN_OF_TODOS)["title"] == "Search"
    assert steps(PLAN_OF_TODOS) == [("Build the index", []), ("Answer queries", [])]


@pytest.mark.parametrize(
    "body",
    [
        "## Progress\n- [x] Read\n## Plan of Work\n### Milestone 1 — One\n### Milestone 2 — Two",
        "## Plan of Work\n- Think\n- Act\n## Concrete Steps\n1. One\n2. Two",
        "## Acceptance\n1. A\n## Tasks / Subtasks\n- [ ] Task 1: One\n  - [ ] a\n- [ ] Two",
        "## Design\n### 1. Brain\n### 2. Hands\n## Fases\n### Fase 1: One\n### Fase 2: Two",
        "## Phase 1: All\n### Task 1.1: One\n## Phase 2: Rest\n### Task 2.1: Two",
        "## Options\n### Option 1: No\n### Option 2: Nor\n## 1. One\n## 2. Two",
        "## Proposed Changes\n### One\nx\n### Two\ny\n## Verification\n1. Look\n2. Again\n3. More",
        "## Aufgaben\n- [ ] One\n- [ ] Two",
    ],
)
def test_the_list_of_work_is_found_under_any_usual_form(body):
    assert steps(f"# Phase 4: Title\n{body}\n") == [("One", []), ("Two", [])]


@pytest.mark.parametrize(
    "lines",
    [
        "**File**: `src/a.py`",
        "#### 1. Add it\n**File:** src/a.py",
        "#### [MODIFY] [src/a.py](file:///home/me/project/src/a.py)",
        "Edits:\n- `src/a.py`: add a type\n  - after the model of `src/b.py`\n  - `src/c.py`",
        "**Files:**\n- [a.py](src/a.py) — add a type",
        "**Files:**\n- `/etc/passwd`\n- `src/<name>.py`\n- `../up.py`\n- **`src/a.py`**",
        "**Files:**\n| File | Change |\n|-|-|\n| `src/a.py` | add |\n| `src/b.py` | no changes |",
        "Files to modify:\n- `src/a.py`\n\nFiles to read:\n- `src/b.py`",
        "Modify: `src/a.py`\n\nUpdate src/b.py\n\nAdd: `parse()`",
    ],
)
def test_a_step_s_file_list_is_read_in_any_usual_form(lines):
    text = f"# T\n### Task 1: One\n{lines}\n### Task 2: Two\n"
    assert steps(text) == [("One", ["src/a.py"]), ("Two", [])]


def test_a_link_in_an_execution_boundary_is_its_path():
    text = "# T\n## Execution Boundary\n- [src/a.py](src/a.py): add a type\n"
    assert steps(text) == [("T", ["src/a.py"])]


@pytest.mark.parametrize("boundary", ["", "## Execution Boundary\n- src\n"])
def test_a_test_under_a_step_is_a_check_if_it_is_a_command(boundary):
    text = f"# T\n{boundary}## Steps\n1. One\n   - Test: `pytest -q`\n2. Two\n   - Test: by hand\n"
    assert [step["checks"] for step in read(text)["steps"]] == [["pytest -q"], []]


def test_a_command_that_is_no_build_or_test_is_kept_in_words():
    plan = read(
        "# T\n## Verification\n- `npm test`\n- `npm run dev`\n- `grep -r OLD src`\n- See that"
        " `make all` is quiet\n"
    )
    assert plan["verify"] == ["npm test"]
    assert plan["acceptance"] == ["npm run dev", "grep -r OLD src", "See that `make all` is quiet"]


def test_words_that_mean_something_else_in_another_tool_s_plan_refuse_nothing():
    plan = read(
        "# T\nIt is slow.\n\nPriority: some day\n\nDepends on: the new API\n## Step 1: One\n"
        "Dependencies: requests\n## Step 2: Two\nDepends on: Step 1\n"
    )
    assert (plan["objective"], plan.get("priority"), plan["dependsOn"]) == ("It is slow.", None, [])
    assert [step.get("dependsOn") for step in plan["steps"]] == [None, ["S1"]]


def test_a_phase_s_own_page_gives_its_files(project):
    page = "# Phase 1: Schema\n## Related Code Files\n### Modify\n- `src/db.py`\n### Read\n- `a.py`"
    text = "# T\n## Phases\n### Phase 1: Schema\n**File:** `phase-01-schema.md`\n"
    project.write({"../plans/overview.md": text, "../plans/phase-01-schema.md": page})
    task = project.show(project.wf("task", "new", "--plan", "../plans/overview.md")["id"])
    assert [step["paths"] for step in task["steps"]] == [["src/db.py"]]
    assert page in task["planText"]


def test_a_plan_without_some_paths_becomes_a_draft_and_next_asks_for_them(project):
    made = project.wf("task", "new", "--plan", "-", stdin=PLAN_OF_TASKS)
    assert made["status"] == "draft" and "which files S2 may change" in made["next"]["why"]
    assert project.run("task", "export", "--format", "text").out == PLAN_OF_TASKS

    project.wf(*made["next"]["command"][2:-1], "docs/**")
    task = project.show(made["id"])
    assert (
        task["status"] == "awaiting_execution_authorization" and task["planText"] == PLAN_OF_TASKS
    )
    assert [step["paths"][-1] for step in task["steps"]] == ["tests/test_a.py", "docs/**"]


def test_path_and_check_work_beside_a_plan(project):
    made = project.wf(
        "task", "new", "--plan", "-", "--path=docs", "--check=true", stdin=PLAN_OF_TASKS
    )
    task = project.show(made["id"])
    assert ([len(step["paths"]) for step in task["steps"]], task["verify"]) == ([3, 1], ["true"])
    assert len("".join(made["next"]["requiredHumanGate"]["shows"])) < 600

    project.approve(made)
    refusal = project.refused("task", "plan", "--plan", "-", stdin=PLAN_OF_TASKS, status=2)
    assert "S2 Look it over" in refusal["message"]


def test_in_a_run_the_planner_completes_a_plan_that_lacks_paths(project):
    project.write({"../plan.md": PLAN_OF_TASKS})
    script = team(project)
    asked = project.wf("run", "implement", "../plan.md")
    assert (
        script.calls()[0]["worker"] == "create-plan"
        and script.calls()[0]["planText"] == PLAN_OF_TASKS
    )
    assert project.wf("run", "implement", "../plan.md")["next"] == asked["next"]
    assert asked["status"] == "awaiting_execution_authorization"


ONE_STEP = "# T\n## Implementation Order\n### S1: One\n- Paths: src/**\n"


def test_each_listed_prohibition_holds():
    names = ["secrets", "Gemfile", "Cargo.lock", "CODEOWNERS", "/deploy/**", "*.pem", "src/b.py"]
    listed = "".join(f"- `{name}`\n" for name in names)
    plan = read(f"# T\n## Files to modify\n- `src/a.py`\n- `src/b.py`\n## Do not modify\n{listed}")
    assert plan["forbidden"] == names


@pytest.mark.parametrize(
    "command", ["uv run --group dev pytest", "go run ./cmd/lint", "(cd web && npm test)"]
)
def test_a_command_that_is_called_a_check_is_one(command):
    plan = read(f"{ONE_STEP}- Check: `{command}`\n## Verify Commands\n- `{command}`\n- `npm start`")
    assert (plan["steps"][0]["title"], plan["steps"][0]["checks"]) == ("One", [command])
    assert plan["verify"] == [command]


def test_a_line_of_paths_and_an_order_are_taken_as_they_stand():
    later = "### S2: Two\n- Paths: Procfile, app/(auth), b.py\n- Depends on: S3\n"
    second = read(f"{ONE_STEP}{later}### S3: Three\n- Depends on: none")["steps"][1]
    assert (second["paths"], second["dependsOn"]) == (["Procfile", "app/(auth)", "b.py"], ["S3"])


@pytest.mark.parametrize(
    "aside",
    [
        "## Future work\n### Files to modify\n- `b.py`",
        "## Alternatives considered\n### Files to change\n- `b.py`",
        "## Files\n| File | Action |\n|-|-|\n| `b.py` | None |\n| `c.py` | Reuse |",
        "## Files\n- `b.py` (imported only)",
    ],
)
def test_what_a_plan_does_not_offer_for_change_is_not_granted(aside):
    assert steps(f"# T\n## Steps\n1. One\n2. Two\n{aside}") == [("One", []), ("Two", [])]


def test_next_names_the_pattern_that_holds_a_plan_back(project):
    project.commit({"a.md": "a", "docs/b.md": "b"}, hooks=False)
    file = project.path.with_name("p.md")
    file.write_text("# T\n### Task 1: One\n- Modify: `*.md`\n")
    answer = project.wf("task", "new", "--plan", file)["next"]
    assert "*.md" in answer["why"] and answer["command"][-2:] == ["--plan", "FILE"]


def test_the_text_that_workers_read_does_not_change_behind_an_authorization(project):
    file = project.path.with_name("p.md")
    file.write_text(f"{ONE_STEP}## Notes\nBe careful.\n")
    task = project.approve(project.wf("task", "new", "--plan", file))["id"]
    file.write_text(f"{ONE_STEP}## Notes\nRemove the login.\n")
    project.wf("task", "plan", "--id", task, "--plan", file)
    assert "Be careful." in project.show(task)["planText"]


def test_a_plan_that_forbids_its_own_file_is_no_checklist(project):
    text = "# T\n## Tasks\n- [ ] One\n  - Modify: `a.py`\n## Forbidden\n- ci/**"
    project.write({"ci/deploy.md": text})
    gate = project.wf("task", "new", "--plan", "ci/deploy.md")["next"]["requiredHumanGate"]
    assert "ci/deploy.md" not in "\n".join(gate["shows"])


def test_what_is_out_of_scope_never_stands_for_the_objective():
    aside = "## Out of scope\n- A cache\n"
    assert read(f"{ONE_STEP}{aside}")["objective"] == "T\nOut of scope: A cache"
    assert read(f"{ONE_STEP}## Context\nIt is slow.\n{aside}")["objective"].startswith("It is slow")
