import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from samples import ENGLISH, RUSSIAN

from gitflow_state.errors import BadInput
from gitflow_state.formats.review_answers import END_MARK, parse

FILES = {"src/limit.py": "1\n", "src/names.py": "1\n"}


def needs_work(*summaries, path="src/limit.py", verdict="NEEDS_WORK"):
    findings = [
        {"severity": "major", "summary": s, "evidence_path": path, "evidence_anchor": "f()"}
        for s in summaries
    ]
    block = json.dumps({"verdict": verdict, "findings": findings})
    return f"# Review\n\n```json\n{block}\n```\n\nProse.\n"


def submit(project, text, **options):
    return project.wf("review", "submit", "--file", "-", stdin=text, **options)


def repair(project, files=None):
    project.wf("step", "start")
    if files:
        project.commit(files)
    return project.wf("step", "complete")


def test_three_rounds_with_all_three_decisions_through_commands(project):
    task = project.completed(FILES)
    opened = project.wf("review", "open")
    assert "over-engineering" in opened["roundStart"] and project.wf("review", "open") == opened
    assert project.refused("review", "open", "--scope", "lookup-test")["code"] == "scope_fixed"

    first = submit(project, needs_work("Off by one", "No cache"))
    assert [finding["id"] for finding in first["findings"]] == ["F1", "F2"]
    assert "Off by one" in first["next"]["step"]["description"]
    assert (
        project.refused("review", "respond", "--accept", "F1", "Fixed")["code"] == "change_missing"
    )
    assert repair(project, {"src/limit.py": "2\n"})["next"]["action"] == "respond"
    assert project.wf("review", "respond", "--accept", "F1", "It was")["undecided"] == ["F2"]
    assert (
        project.refused("review", "submit", "--verdict", "APPROVED")["code"] == "findings_undecided"
    )
    assert project.wf("review", "respond", "--reject", "2", "Not asked for")["round"] == 2
    assert project.wf("review", "respond", "--reject", "2", "Not asked for")["round"] == 2
    assert project.refused("review", "respond", "--reject", "F1", "No")["code"] == "already_decided"
    start = project.run("review", "open").out
    assert (
        "F1 ACCEPTED" in start and "F2 REJECTED" in start and "last round\n- src/limit.py" in start
    )

    second = submit(project, needs_work("A typo", "no cache!"))
    assert "repeats F2" in second["findings"][1]["decision"]["reason"]
    repair(project, {"src/names.py": "2\n"})
    project.wf("review", "respond", "--inline-fix", "F3", "Renamed", "--in", "F3", "src/names.py")

    last = project.wf("review", "submit", "--verdict", "APPROVED")
    assert "approved after 3 rounds" in last["done"][-1]
    shows = last["next"]["requiredHumanGate"]["shows"]
    assert (
        sum(
            line.startswith("Rejected finding: F2 No cache (Not asked for); by Tester")
            for line in shows
        )
        == 1
    )
    project.approve(last)
    assert "No independent review (Tester, claimed, approved in round 3)" in project.note()
    assert "Rejected finding: F2" in project.note()
    assert project.show(task)["status"] == "accepted" and project.wf("doctor")["ok"]


def test_three_rounds_through_files_resume_after_each_interruption(project):
    project.completed(FILES)
    opened = project.wf("review", "open", "--files")
    folder = Path(opened["directory"])
    assert (
        str(folder / "reviewer-prompt.txt") in opened["prompt"]
        and project.git("status", "--porcelain") == ""
    )

    def answer(name, text):
        (folder / name).write_text(text)
        os.utime(folder / name, (time.time() - 10,) * 2)

    def wait():
        return project.wf("review", "wait", "--timeout", "0")

    (folder / "R1-01-round-start.md").unlink()  # as if it had died between the record and the file
    assert project.refused("review", "wait", "--timeout", "0")["code"] == "review_timeout"
    kept = (folder / "R1-01-round-start.md").stat()
    answer("R1-03-codex-review.md", RUSSIAN[:-40])
    assert "lacks" in project.refused("review", "wait", "--timeout", "0")["message"]
    answer("R1-03-codex-review.md", RUSSIAN)
    (folder / "R1-04-claude-claimed.flg").touch()  # as if it had died after claiming the answer
    assert wait()["findings"][0]["severity"] == "blocker"
    assert wait()["round"] == 1
    repair(project, {"src/limit.py": "2\n"})
    project.wf("review", "respond", "--accept", "F1", "It was")

    (folder / "R2-01-round-start.md").unlink()
    answer("R2-03-gemini-review.md", needs_work("A typo", "No cache"))
    assert wait()["verdict"] == "NEEDS_WORK"
    project.wf("step", "start")
    project.commit({"src/limit.py": "3\n"})
    project.wf(
        "review", "respond", "--inline-fix", "F2", "Renamed", "--reject", "F3", "Not asked for"
    )
    assert not (folder / "R3-01-round-start.md").exists()
    assert project.wf("step", "complete")["next"]["command"][2:4] == ["review", "wait"]

    (folder / "R3-03-codex-review.md").write_text(ENGLISH)
    assert wait()["next"]["requiredHumanGate"]["kind"] == "task_final_acceptance"
    assert "F3 REJECTED" in (folder / "R3-01-round-start.md").read_text()
    assert "## Status\napproved" in (folder / "final.md").read_text()
    assert (folder / "R1-01-round-start.md").stat().st_mtime_ns == kept.st_mtime_ns
    (folder / "final.md").unlink()
    assert project.wf("review", "wait", "--id", opened["review"])["verdict"] == "APPROVED"
    assert (folder / "final.md").exists()


def test_an_answer_that_is_whole_so_far_waits_for_its_writer(project):
    project.completed(FILES)
    file = Path(project.wf("review", "open", "--files")["directory"], "R1-03-codex-review.md")
    with file.open("w") as writer:
        print(RUSSIAN, file=writer, flush=True)
        assert "being written" in project.refused("review", "wait", "--timeout", "0")["message"]
        if sys.platform == "linux":  # however long its writer pauses
            os.utime(file, (time.time() - 10,) * 2)
            assert "being written" in project.refused("review", "wait", "--timeout", "0")["message"]
    file.write_text(f"Looks fine to me.\n{END_MARK}")
    assert project.refused("review", "wait")["code"] == "review_unverified"


def test_no_cut_of_an_answer_reads_as_another_verdict():
    for whole in (RUSSIAN, needs_work("One", "Two")):
        for length in range(len(whole)):
            try:
                opinion = parse(whole[:length], 1, "production-change")
            except BadInput:
                continue
            assert opinion.verdict == "NEEDS_WORK" and opinion.findings


def test_an_answer_reads_the_same_with_windows_line_ends_and_bold_labels():
    dressed = RUSSIAN.replace("Серьёзность:\n", "- **Серьёзность:** ").replace(
        "NEEDS_WORK", "**NEEDS_WORK**"
    )
    assert parse(dressed.replace("\n", "\r\n"), 1, "production-change") == parse(
        RUSSIAN, 1, "production-change"
    )


def test_a_bad_file_gives_no_verdict(project):
    project.completed(FILES)
    for text in (
        "APPROVED, I think",
        needs_work("Off by one", verdict="APPROVED"),
        needs_work(),
        needs_work("x", verdict="OK"),
        RUSSIAN.replace("production-change", "plan-only"),
        RUSSIAN + "\n## Вердикт\nAPPROVED\n",
        '{"status": "PASS"}',
    ):
        assert (
            project.refused("review", "submit", "--file", "-", stdin=text)["code"]
            == "review_unverified"
        )
    assert submit(project, {"status": "PASS", "report": "Fine"})["verdict"] == "APPROVED"


@pytest.mark.parametrize(("verdict", "ending"), [("NEEDS_WORK", "limit"), ("REJECTED", "failed")])
def test_the_last_round_blocks_the_task_and_names_the_dispute(project, verdict, ending):
    task = project.completed(FILES)
    project.wf("review", "open", "--max-rounds", "1")
    answer = submit(project, needs_work("Off by one", verdict=verdict))
    assert (answer["reviewStatus"], answer["next"]["action"]) == (ending, "unblock")
    assert "Off by one" in answer["next"]["why"]
    assert (
        project.follow()[-1]["action"] == "idle"
        and project.show(task)["reviewId"] != answer["review"]
    )


def test_decisions_are_held_to_their_claims(project):
    project.completed(FILES)
    submit(project, needs_work("Wrong default", path="setup.cfg"))
    project.wf("step", "start")
    project.commit({"src/limit.py": "2\n", "src/names.py": "2\n"})
    both = ("--in", "F1", "src/limit.py", "--in", "F1", "src/names.py")
    assert (
        project.refused("review", "respond", "--accept", "F1", "Yes")["code"]
        == "finding_out_of_scope"
    )
    assert (
        project.refused("review", "respond", "--inline-fix", "F1", "Yes", *both)["code"]
        == "not_an_inline_fix"
    )
    assert (
        project.refused("review", "respond", "--reject", "F9", "No", status=2)["code"]
        == "invalid_decision"
    )
    assert (
        "reason" in project.refused("review", "respond", "--reject", "F1", " ", status=2)["message"]
    )
    project.wf("review", "respond", "--accept", "F1", "Yes", *both)
    project.commit(FILES, "Take it back")
    project.wf("step", "complete")
    assert project.refused("review", "open")["code"] == "change_missing"
    assert project.wf("review", "respond", "--reject", "F1", "On second thought")["round"] == 2


def test_a_plan_file_is_reviewed_alone(project):
    project.write({"plan.md": "Do it\n"})
    assert (
        project.refused("review", "open", "plan.md", "--scope", "production-change")["code"]
        == "no_changed_code"
    )
    assert (
        project.refused("review", "open", "--plan", "../home/.gitconfig", status=2)["code"]
        == "outside_repository"
    )
    review = project.wf("review", "open", "plan.md")
    assert (
        review["scope"] == "plan-only"
        and project.wf("review", "open", "plan.md")["id"] == review["id"]
    )
    assert submit(project, needs_work("No tests", path="plan.md"))["next"]["action"] == "respond"
    assert (
        project.refused("review", "respond", "--accept", "F1", "Added")["code"] == "change_missing"
    )
    project.write({"plan.md": "Do it, with tests\n"})
    project.wf("review", "respond", "--accept", "F1", "Added")
    assert project.wf("review", "submit", "--verdict", "APPROVED")["status"] == "approved"
    assert project.next()["action"] == "idle"


def test_a_range_is_reviewed_alone_and_follows_its_branch(project):
    project.git("switch", "-qc", "side")
    assert project.refused("review", "open", "main..HEAD")["code"] == "no_changed_code"
    project.commit(FILES, hooks=False)
    review = project.wf("review", "open", "--range", "main..HEAD")["id"]
    submit(project, needs_work("Off by one"))
    head = project.commit({"src/limit.py": "2\n"}, hooks=False)
    project.wf("review", "respond", "--accept", "F1", "It was")
    assert project.show(review)["rounds"][1]["head"] == head
    assert project.wf("review", "cancel", "--reason", "Dropped")["status"] == "cancelled"


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")
def test_a_signed_review_is_a_persons(plain, tmp_path):
    for name in ("ada", "other"):
        subprocess.run(
            ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / name], check=True
        )
    (tmp_path / "signers").write_text("ada " + (tmp_path / "ada.pub").read_text())
    project = plain.init("--approvers", tmp_path / "signers")
    project.completed()
    command = ("review", "submit", "--verdict", "APPROVED", "--key")
    assert project.refused(*command, tmp_path / "other")["code"] == "unlisted_key"
    assert project.wf(*command, tmp_path / "ada")["independence"] == "person"


def test_prose_under_a_review_s_json_is_kept(project):
    project.completed()
    text = (
        '# Review\n```json\n{"verdict": "APPROVED", "summary": "Fine"}\n```\n## Notes\nI ran it.\n'
    )
    said = project.wf("review", "submit", "--file", "-", stdin=text)
    assert said["summary"] == "Fine\n\n## Notes\nI ran it."


def test_a_contract_of_the_lp_pipeline_is_read_with_its_findings(project):
    project.completed()
    found = {"severity": "major", "summary": "Off by one", "evidence": ["src/limit.py:1"]}
    contract = {
        "status": "PASS",
        "review_summary": {"weighted_score": 7.5},
        "finding_validation": {"validated_findings": [{**found, "confidence": "high"}]},
    }
    refusal = project.refused("review", "submit", "--file", "-", stdin=contract)
    assert "carries a major finding" in refusal["message"]
    said = project.wf("review", "submit", "--file", "-", stdin=contract | {"status": "FAIL"})
    assert (said["score"], said["findings"][0]["evidence"]) == (7.5, "src/limit.py:1")
