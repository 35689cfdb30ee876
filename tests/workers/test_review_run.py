import json
import shutil

import jsonschema
import pytest
from scripted import Script, is_gone, needs_bubblewrap, until, with_program, without_sandbox

from gitflow_state.errors import BadInput
from gitflow_state.git.repo import Repo
from gitflow_state.hosts import codex
from gitflow_state.model.contract import PERSONAS, Contract, schema_for
from gitflow_state.rules.review_panel import opinion
from gitflow_state.workers import contracts, runners, sandbox


@needs_bubblewrap
def test_a_reviewer_under_bubblewrap_can_write_neither_the_work_tree_nor_git(project):
    Script(project)
    project.completed()
    script = Script(
        project,
        """
        denied = []
        for path in ("src/app.py", "new.txt", ".git/config",
                     ".git/hooks/pre-commit", ".git/refs/heads/new"):
            try:
                open(path, "a")
            except OSError:
                denied.append(path)
        c.update(report=f"{len(denied)} denied", findings=[finding("minor")])
    """,
    )
    answer = project.wf("review", "run", "--strict")
    assert (answer["verdict"], answer["independence"], answer["summary"]) == (
        "APPROVED",
        "isolated",
        "5 denied",
    )
    assert answer["findings"][0]["severity"] == "minor" and answer["next"]["action"] == "approve"
    assert (
        "Reviewed: a runner command, isolated, approved in round 1"
        in answer["next"]["requiredHumanGate"]["shows"]
    )
    [envelope] = script.calls()
    assert "+LIMIT = 1" in envelope["diff"] and envelope["head"] == project.rev()
    assert (
        "over-engineering" in envelope["instructions"]
        and envelope["knowledge"][0]["path"] == "README.md"
    )


FAULTS = {
    "sys.exit(3)": "status 3",
    "print('Looks good to me'); sys.exit()": "prose",
    "c['findings'] = [finding()]": "carries a major finding",
    "c['status'] = 'FAIL'": "needs a blocker",
    "c['score'] = '9'": "schema",
    "c.update(status='NEEDS_REVISION', findings=[finding(evidence=' ')])": "evidence",
    "print(json.dumps(dict(c, status='NEEDS_REVISION')))": "not valid JSON",
    "while True: print('x' * 100000)": "more than 8 MiB",
    "c.update(status='WAITING_USER', questions=['Which limit?'])": "Which limit?",
}


def test_each_fault_is_unverified_and_only_a_sound_review_clears_it(project):
    Script(project)  # so that the Task's gate shows the command
    task = project.completed()
    for body, cause in FAULTS.items():
        Script(project, body)
        answer = project.wf("review", "run", status=1)
        assert (
            answer["error"]["code"] == "review_unverified" and cause in answer["error"]["message"]
        ), body
        assert answer["independence"] == "unverified" and answer["next"]["command"][2:4] == [
            "review",
            "run",
        ]
    assert (
        project.refused("review", "submit", "--verdict", "APPROVED")["code"] == "review_unverified"
    )
    assert project.show(task)["result"] is None
    Script(project)
    assert project.wf("review", "run")["round"] == 1
    assert project.show(task)["status"] == "awaiting_final_acceptance"


def test_a_time_out_ends_the_whole_process_group_and_a_person_can_step_in(project, tmp_path):
    task = project.completed()
    project.git("config", "workflow.runner.default", f"sleep 60 & echo $! >{tmp_path}/pid; wait")
    assert (
        "time limit" in project.wf("review", "run", "--timeout", "1", status=1)["error"]["message"]
    )
    until(lambda: is_gone(int((tmp_path / "pid").read_text())))
    project.at_terminal("review", "submit", "--verdict", "APPROVED", typed="n\n")
    assert project.show(task)["review"]["independence"] == "person"


def test_without_a_sandbox_the_seal_decides(project, monkeypatch):
    Script(project)
    task = project.completed()
    without_sandbox(project, monkeypatch)
    script = Script(project)
    assert (
        project.refused("review", "run", "--strict")["code"] == "isolation_unavailable"
        and not script.calls()
    )
    for path in ("src/app.py", "notes.txt", ".git/config"):
        Script(project, f"open({path!r}, 'a').write('# x')")
        assert f"{path} changed" in project.wf("review", "run", status=1)["error"]["message"]
        assert project.show(task)["status"] == "awaiting_review"
        project.git("checkout", "--", ".")
    Script(project)
    assert project.wf("review", "run")["independence"] == "sealed"


def test_a_sandbox_that_lets_the_probe_write_is_unverified(project, monkeypatch):
    project.completed()
    with_program(
        project, "bwrap", 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"', monkeypatch
    )
    script = Script(project)
    assert "write probe succeeded" in project.wf("review", "run", status=1)["error"]["message"]
    assert not script.calls() and project.git("status", "--porcelain") == ""


def test_a_missing_runner_says_how_to_configure_one(project):
    project.completed()
    assert "workflow.runner.review-implement" in project.refused("review", "run", status=4)["hint"]
    project.git("config", "workflow.runner.default", "no-such-reviewer --fast")
    assert project.wf("review", "run", status=4)["error"]["code"] == "runner_missing"
    assert (
        project.wf("review", "submit", "--verdict", "APPROVED")["status"]
        == "awaiting_final_acceptance"
    )


def test_one_blocker_outweighs_three_passes_of_personas_that_run_at_once(project):
    project.completed()
    script = Script(
        project,
        """
        while len(open(LOG).readlines()) < 4:
            time.sleep(0.01)
        c.update(score=10, findings=[finding("minor", "off by one.")])
        if persona == "senior_pm":
            c.update(status="FAIL", findings=[finding("critical")])
    """,
    )
    answer = project.wf("review", "run", "--panel", "--timeout", "30")
    assert (answer["verdict"], answer["score"], answer["next"]["action"]) == (
        "NEEDS_WORK",
        10,
        "start_step",
    )
    [merged] = answer["findings"]
    assert merged["severity"] == "blocker" and sorted(merged["reportedBy"]) == sorted(PERSONAS)
    assert len({envelope["instructions"] for envelope in script.calls()}) == 4


def test_a_panel_needs_every_persona_and_real_files(project):
    Script(project)
    project.completed()
    for body, cause in {
        "if persona == 'senior_pm': sys.exit()": "senior_pm: it printed no contract",
        "del c['score']": "needs a score",
        "c['findings'] = [finding('minor', evidence='src/ghost.py: f()')]": (
            "src/ghost.py, which does not exist"
        ),
    }.items():
        Script(project, body)
        assert cause in project.wf("review", "run", "--panel", status=1)["error"]["message"]


@pytest.mark.parametrize(
    ("scores", "against", "ruling"),
    [
        ((8, 8, 8, 8), (), "PASS"),
        ((10, 10, 5, 5), (), "PASS"),
        ((5, 5, 10, 10), (), "NEEDS_REVISION"),
        ((6, 6, 6, 6), (), "NEEDS_REVISION"),
        ((6, 6, 6, 5), (), "FAIL"),
        ((9, 9, 9, 9), (2,), "NEEDS_REVISION"),
    ],
)
def test_the_panels_rule(scores, against, ruling):
    contracts = {
        name: Contract(
            status="NEEDS_REVISION" if n in against else "PASS", report="Seen", score=scores[n]
        )
        for n, name in enumerate(PERSONAS)
    }
    found = opinion(contracts)
    assert f"says {ruling} " in found.summary and (found.verdict == "APPROVED") == (
        ruling == "PASS"
    )


PASS = {"status": "PASS", "report": "Fine", "findings": None}
STAND_INS = {
    "codex": (
        '[ "$1" = sandbox ] && exec echo probed; '
        'while [ "$1" != --output-last-message ]; do shift || exit; done; echo'
        f" '{json.dumps(PASS)}' >\"$2\""
    ),
    "claude": f"echo '{json.dumps({'is_error': False, 'result': '', 'structured_output': PASS})}'",
    "copilot": "printf %s '"
    + json.dumps({"type": "assistant.message", "data": {"content": json.dumps(PASS)}})
    + "'",
    "gemini": "printf %s '" + json.dumps({"response": f"```json\n{json.dumps(PASS)}\n```"}) + "'",
}


@pytest.mark.parametrize("host", runners.HOSTS)
def test_each_hosts_wrapping_is_taken_off(project, monkeypatch, host):
    task = project.completed()
    with_program(project, host, STAND_INS[host], monkeypatch)
    project.wf("review", "run", "--runner", host)
    assert project.show(task)["review"]["reviewer"] == host


def test_a_codex_that_can_read_no_file_is_not_launched(project, monkeypatch):
    project.completed()
    with_program(
        project, "codex", f'[ "$1" = sandbox ] && exit 1; {STAND_INS["codex"]}', monkeypatch
    )
    error = project.wf("review", "run", "--runner", "codex", status=1)["error"]
    assert error["code"] == "review_unverified" and "could read no file" in error["message"]


@needs_bubblewrap
def test_a_sandbox_that_hides_the_repository_is_none(plain, monkeypatch):
    hiding = f'shift 4; exec bwrap --ro-bind / / --dev /dev --tmpfs {plain.path.parent} "$@"'
    with_program(plain, "codex", hiding, monkeypatch)
    with Repo(plain.path) as repo:
        assert sandbox.find(repo, "codex") is None


def test_a_host_s_own_error_is_shown_and_stays_in_the_clone(project, monkeypatch):
    project.completed()
    said = json.dumps({"is_error": True, "result": "The prompt is too long"})
    with_program(project, "claude", f"echo '{said}'; exit 1", monkeypatch)
    error = project.wf("review", "run", "--runner", "claude", status=1)["error"]
    assert "The prompt is too long" in error["message"]
    assert "too long" not in str(project.wf("state", "snapshot"))


def test_a_sentence_after_a_fenced_contract_is_no_fault_but_a_second_contract_is():
    fenced = f"Here it is:\n```json\n{json.dumps(PASS)}\n```\n"
    assert contracts.contract_value(f"{fenced}Hope that helps.")["report"].endswith("that helps.")
    with pytest.raises(BadInput):
        contracts.contract_value(fenced * 2)


def test_the_closed_schema_for_codex_takes_a_contract_filled_with_nulls():
    schema = codex.closed_schema(schema_for("create-plan"))
    jsonschema.validate(
        {**dict.fromkeys(schema["properties"]), "status": "PASS", "report": "Fine"}, schema
    )
    assert all(
        part["required"] == list(part["properties"]) for part in (schema, *schema["$defs"].values())
    )


@needs_bubblewrap
@pytest.mark.skipif(not shutil.which("codex"), reason="codex is not installed")
def test_codex_own_sandbox_denies_the_probe(plain):
    if plain.path.is_relative_to("/dev"):
        pytest.skip("Codex's sandbox hides /dev")
    with Repo(plain.path) as repo:
        found = sandbox.find(repo, "codex")
    assert (found.name, found.leak) == ("Codex's read-only sandbox", None)
