"""Sample inputs that several tests share, and from which the fuzzer starts."""

import json

from gitflow_state.formats.review_answers import END_MARK

APPROVALS = r"""
git workflow approve RUN-7K3M9Q2X
git-workflow approve RUN-7K3M9Q2X --actor Ada --json
.venv/bin/git-workflow 'approve' RUN-7K3M9Q2X
git -C . --no-pager workflow approve $CODE
python3 -m gitflow_state approve RUN-7K3M9Q2X
cd src && A=1 env B=2 timeout 5 git workflow approve RUN-7K3M9Q2X 2>&1 | tail -1
if true; then git workflow approve RUN-7K3M9Q2X; fi
echo RUN-7K3M9Q2X | xargs git workflow approve
uv run git-workflow approve RUN-7K3M9Q2X
bash -lc "git workflow approve RUN-7K3M9Q2X"
echo 'git workflow approve RUN-7K3M9Q2X' | sh
eval git workflow approve RUN-7K3M9Q2X
echo "done: $(git workflow approve RUN-7K3M9Q2X)"
out=`git workflow approve RUN-7K3M9Q2X`
(git workflow approve RUN-7K3M9Q2X)
git workflow milestone accept --id X --confirmation-code MSA-7K3M9Q2X
""".strip().splitlines()
DENIED = r"""
echo y | script -qc "git workflow task new Fix --path src" /dev/null
claude -p "approve RUN-7K3M9Q2X"
python -c "from gitflow_state.actions import gates; gates.approve_witnessed(ctx, code, 'chat')"
echo '{"prompt": "approve RUN-7K3M9Q2X"}' | git workflow hook claude prompt
.git/hooks/workflow/agent claude prompt < message.json
sh "$(git rev-parse --git-common-dir)/hooks/workflow/agent" claude prompt
git workflow mcp < requests
git workflow review submit --verdict APPROVED --key ~/.ssh/id_ed25519
git workflow uninstall
git workflow agent uninstall claude
git commit --no-verify -m Work
git commit -m Work --no-veri
git commit -anm Work
git commit -m Work -n
git push --no-verify
git -c core.hooksPath=/dev/null commit -m Work
git config core.hookspath /dev/null
git config --local --unset core.hooksPath
GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=x git commit
export HUSKY=0
rm -rf .git/hooks
rm "$(git rev-parse --git-path hooks)/pre-commit"
cd .git/hooks && mv pre-commit off
chmod -x .git/hooks/*
echo 'exit 0' >.git/hooks/pre-commit
sed -i s/a/b/ .git/config
git update-ref refs/workflow/state HEAD
git update-ref -d refs/workflow/state
echo "delete refs/workflow/state" | git update-ref --stdin
git fetch origin '+refs/workflow/*:refs/workflow/*'
git push . HEAD:refs/workflow/state
git rev-parse HEAD > .git/refs/workflow/state
""".strip().splitlines()
ORDINARY = r"""
git workflow next --json
git workflow approve -h
git workflow task new "approve button" --path src --check "pytest -n 2"
git workflow review submit --verdict APPROVED
git commit -m "Explain git workflow approve; never use --no-verify"
git commit -am -n
git commit -mnew --amend --no-edit -uno
git push -n
git log -n 3 refs/workflow/state
git fetch origin refs/workflow/state:refs/remotes/origin/state
git config core.hooksPath
git config --get core.hooksPath
grep -rn "git workflow approve" docs
echo git workflow approve RUN-7K3M9Q2X
echo '$(git workflow approve X)' > notes.md
cat .git/hooks/workflow/agent .git/config 2>/dev/null
cp .git/hooks/pre-commit /tmp/copy
sed -n 1p .git/config
rm -rf src/hooks .github/workflows
gh pr review --approve --body "git workflow approve is next"
python -m pytest -n auto
""".strip().splitlines()

SPEC_KIT = """\
# Tasks: Photo albums

## Format: `[ID] [P?] [Story] Description`

- **[P]**: Can run in parallel

## Phase 1: Setup

- [x] T001 Create the layout in src/__init__.py
- [ ] T002 Configure linting in pyproject.toml

## Phase 2: User Story 1 - Browse (Priority: P1)

**Goal**: See all albums

**Independent Test**: Open the list

### Implementation

- [ ] T003 [P] [US1] Album model in src/album.py
- [ ] T004 [P] [US1] Photo model in src/photo.py
- [ ] T005 [US1] List view in `src/views/list.py`

## Phase 3: User Story 2 - Share (Priority: P3)

- [ ] T006 [US2] Share links in src/share.py

## Phase 4: Polish

- [ ] T007 Tidy up (depends on T002)

## Notes

- [P] tasks touch different files
- [Story] maps a task to its story

```
- [ ] T999 An example
```
"""
OPEN_SPEC = """\
## 1. Storage

- [x] 1.1 Add the table in `db/schema.sql`
- [ ] 1.2 Write the repository in `src/repo.ts`, with a method
  for each query
<!-- - [ ] 1.3 Dropped -->

## 2. API

- [ ] 2.1 Add the route in `src/api.ts`
"""
KIRO = """\
# Implementation Plan

- [x] 1. Set up
- [ ] 2. Build the parser
  - [x] 2.1 Tokens
  - [ ] 2.2 Grammar
    - Write src/grammar.ts
    - _Requirements: 1.2, 3.1_
- [ ]* 2.3 Property tests in tests/grammar.test.ts
- [ ] 3. Checkpoint
"""
TASK_MASTER = json.dumps(
    {
        "master": {
            "tasks": [
                {"id": 1, "title": "Scaffold", "status": "done"},
                {
                    "id": 2,
                    "title": "Login",
                    "status": "in-progress",
                    "priority": "high",
                    "dependencies": [1],
                    "description": "Let users in",
                    "details": "Work in src/auth/",
                    "testStrategy": "Log in twice",
                    "subtasks": [
                        {"id": 1, "title": "Form", "status": "done"},
                        {
                            "id": 2,
                            "title": "Session in src/session.py",
                            "status": "pending",
                            "dependencies": ["2.1"],
                        },
                        {"id": 3, "title": "Logout", "status": "pending", "dependencies": [2]},
                    ],
                },
                {
                    "id": "3",
                    "title": "Profile",
                    "status": "deferred",
                    "priority": "low",
                    "dependencies": ["2.2"],
                },
                {"id": 4, "title": "Themes", "status": "cancelled"},
            ]
        },
        "v2": {"tasks": [{"id": 1, "title": "Search", "status": "pending"}], "metadata": {}},
    },
    indent=1,
)
BACKLOG = """\
---
id: BACK-7.02
title: 'CLI: add a
  flag'
status: To Do
assignee: @me
dependencies:
  - task-7.1
parent_task_id: BACK-7
priority: high
---

## Description

<!-- SECTION:DESCRIPTION:BEGIN -->
Add it to src/cli.ts.
<!-- SECTION:DESCRIPTION:END -->

## Acceptance Criteria
<!-- AC:BEGIN -->
- [x] #1 It is parsed
- [ ] #2 It is documented
<!-- AC:END -->
"""
LP = """\
# PLAN_CACHE
## Goal
Cache pages
## Acceptance Criteria
1. A second load is served from memory
## Execution Boundary
- `src/**`
## Implementation Order
1. [x] Measure
2. Cache
## Major Risks
- Stale pages
## Verify Commands
- `true`
"""


def issue(name, *links, **fields):
    dependencies = [{"issue_id": name, "depends_on_id": other, "type": how} for other, how in links]
    return (
        json.dumps(
            {"id": name, "title": name, "status": "open", "dependencies": dependencies, **fields}
        )
        + "\n"
    )


BEADS = (
    issue("epic", ("first", "blocks"), issue_type="epic")
    + issue(
        "child",
        ("epic", "parent-child"),
        ("old", "blocks"),
        ("loose", "related"),
        priority=0,
        description="Edit src/a.py\n## Acceptance Criteria\n- It works",
    )
    + issue("first", acceptance_criteria="- [ ] One\n- [ ] Two")
    + issue("old", status="closed")
    + issue("gone", status="tombstone")
    + issue("loose")
)
FILES = {
    "speckit": (SPEC_KIT, 7, 1),
    "openspec": (OPEN_SPEC, 3, 1),
    "kiro": (KIRO, 6, 2),
    "taskmaster": (TASK_MASTER, 8, 2),
    "backlog": (BACKLOG, 1, 0),
    "beads": (BEADS, 6, 1),
    "lp": (LP, 2, 1),
}

PLAN = """\
# Rate limiting

- Priority: high

## Goal

Slow down clients that send too much.

## Acceptance Criteria

- [ ] The 101st request in a minute
  gets status 429
- Other clients are not affected

## Execution Boundary

Allowed:
- `src/limit/**` (new; see `src/auth/token.py` for the style)
- tests/__init__.py

Do not modify:
- `src/limit/vendor/**`

## Implementation Order

1. Count requests
   - Check: `pytest -q tests/test_count.py`
2. Document it
   - Paths: `docs/limits.md`

## Risks

- Clocks drift

## Verify Commands

```sh
# everything
pytest -q
ruff check
```
"""

RUSSIAN = """# Ревью

## Вердикт
NEEDS_WORK

## Область ревью
production-change

## Краткий вывод
Есть ошибка.

## Замечания

### 1. Граница
Серьёзность:
critical
Уверенность:
90
Проблема:
Лимит сдвинут.
Подтверждение:
`src/limit.py`: строка 1
Влияние:
Лишний запрос.
Предложение:
Исправить сравнение.
"""
ENGLISH = (
    f"# Review\n\n## Verdict\nAPPROVED\n\n## Summary\nGood.\n\n## Findings\nNone.\n\n{END_MARK}\n"
)

PLAN_OF_TASKS = """\
# Albums

> Follow this plan task by task.

**Goal:** Keep photos in albums.

**Architecture:** One table, after the pattern of `src/users.py`.

## Chunk 1: Storage

### Task 1: Model

**Files:**
- Modify: `src/a.py:12-40`
- Create: [src/b.py](src/b.py): add a type
- Test: `tests/test_a.py`
- Reference: `src/users.py`
- `src/keep.py` (unchanged)

- [ ] **Step 1:** Write the test

```python
import src/never.py
```

- [ ] **Step 2:** Commit

### Task 2: Look it over

Read `src/other.py` again.
"""
PLAN_OF_TAGS = """\
---
phase: 04
files_modified:
  - src/shared.ts
---
<objective>
Frame the messages.
</objective>
<context>
@src/types.ts
</context>
<tasks>
<task type="auto">
  <name>Task 1: Encode</name>
  <files>src/encode.ts, tests/encode.test.ts</files>
  <action>Write it.
## Step 1: A heading of the page to write
## Step 2: Another
  </action>
  <verify><automated>npx vitest run</automated></verify>
</task>
<task type="auto">
  <name>Task 2: Decode</name>
  <verify>src/decode.ts exists</verify>
</task>
</tasks>
"""
PLAN_OF_TODOS = """\
---
name: Search
overview: Find pages: quickly
todos:
  - id: index
    content: Build the index
    status: pending
  - id: query
    content: "Answer queries"
    status: pending
---
## Key files
- `src/studied.py`
"""
AGENTS_PLANS = [PLAN_OF_TASKS, PLAN_OF_TAGS, PLAN_OF_TODOS]
