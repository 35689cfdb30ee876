"""A team on a real Gitea, with a protected base and the check required."""

import itertools
import json
import os
import shutil
import subprocess
from pathlib import Path

import gitea
import pytest
import yaml
from gitea import Person, eventually
from harness import STATE, Checkout
from teamwork import edit, reachable

pytestmark = pytest.mark.skipif(
    not (shutil.which("gitea") and shutil.which("tea")), reason="needs gitea and tea"
)
RELEASE = "release/1.x"
FIX = {"src/limit.py": "LIMIT = 1\n"}
_NUMBERS = itertools.count()


@pytest.fixture(scope="module")
def server():
    with gitea.running() as running:
        yield running


class Team:
    """Ada's agent does the work, Bob and Cy review, and `ci` is the runner's account."""

    def __init__(self, server, folder, policy):
        self.server, self.folder = server, folder
        name = f"project{next(_NUMBERS)}"
        self.slug = f"admin1/{name}"
        server.token("admin1")
        server.api("admin1", "POST", "user/repos", {"name": name, "default_branch": "main"})
        self.ada = ada = self.join("ada")
        ada.commit({"README.md": "# Example\n", "src/app.py": "1\n", "package.json": "{}\n"})
        ada.git("push", "-q", "origin", "HEAD:refs/heads/main", f"HEAD:refs/heads/{RELEASE}")
        ada.init("--landing", "forge")
        for setting in policy:
            asked = ada.wf("policy", *setting.split())
        ada.approve(asked)
        ada.wf("sync")
        self.pin = ada.wf("policy", "show")["pin"]
        for branch in ("main", "release/*"):
            required = {
                "enable_status_check": True,
                "status_check_contexts": [f"git-workflow/{branch}"],
            }
            self.admin("POST", "branch_protections", {"rule_name": branch, **required})
        self.bob, self.ci = self.join("bob"), self.join("ci")

    def admin(self, method, path, body=None):
        return self.server.api("admin1", method, f"repos/{self.slug}/{path}", body)

    def join(self, login):
        self.server.token(login)
        self.admin("PUT", f"collaborators/{login}", {"permission": "write"})
        return Person(self.server, login, self.slug, self.folder)

    def publish(self):
        number = self.ada.wf("task", "publish")["pullRequest"]["number"]
        return self.settled(number)

    def settled(self, number):
        """Wait until Gitea has worked the last push off."""

        def has_head():
            head = self.admin("GET", f"pulls/{number}")["head"]["sha"]
            pages = (self.admin("GET", f"issues/{number}/timeline?page={n}") for n in range(1, 9))
            return any(head in event["body"] for page in pages for event in page or [])

        eventually(has_head)
        return number

    def check(self, number, pin=None):
        """What a CI job does: a clone that knows nothing, and one command."""
        shutil.rmtree(self.ci.path / ".git/workflow", ignore_errors=True)
        refs = self.ci.git(
            "for-each-ref", "--format=delete %(refname)", "refs/workflow*/**", "refs/notes"
        )
        self.ci.git("update-ref", "--stdin", stdin=refs and f"{refs}\n")
        env = {"WORKFLOW_POLICY": self.pin if pin is None else pin}
        return json.loads(self.ci.run("ci", number, "--status", "--json", env=env).out)

    def is_stopped(self, number, why):
        checked = self.check(number)
        return (
            not checked.get("ok") and why in str(checked) and self.ada.try_merge(number)[0] == 405
        )

    def land(self, number, style="merge"):
        checked = self.check(number)
        assert checked["ok"], checked
        return self.bob.merge(number, style)

    def after_merge(self):
        return self.ci.wf("ci", env={"GITHUB_EVENT_NAME": "push"})

    def comments(self, number):
        return [comment["body"] for comment in self.admin("GET", f"issues/{number}/comments")]


ON_FORGE = ("set reviewers ada bob cy", "set acceptance forge", "set bases release/*")


@pytest.fixture
def team(server, tmp_path):
    return Team(server, tmp_path, ON_FORGE)


def test_one_approval_takes_a_task_to_a_noted_merge_in_each_style(team):
    ada, bob = team.ada, team.bob
    for style in ("merge", "squash", "rebase", "rebase-merge"):
        task = ada.started(title=f"Limit, by {style}", objective="Answer 429")
        ada.commit({f"src/{style}.py": "1\n"}), ada.commit({f"src/{style}.py": "2\n"})
        assert ada.wf("advance")["next"]["action"] == "publish"
        number = team.publish()
        text = team.admin("GET", f"pulls/{number}")
        assert text["title"] == f"Limit, by {style}" and "Cautions" in text["body"]
        assert ada.next()["action"] == "wait" and team.is_stopped(number, "needs the approval of")

        bob.review(number)
        landed = team.land(number, style)
        assert team.after_merge()["landed"] == [task]
        ada.wf("sync")
        assert ada.wf("why", landed)["task"]["review"]["reviewer"] == "bob"
        assert "Accepted: bob, on the forge's word" in ada.note(landed)
        [comment] = team.comments(number)
        assert ada.note(landed) in comment
        assert ada.next()["action"] == "idle"
    assert ada.wf("verify", "origin/main", "--reviewed")["ok"]
    assert "refs/notes/commits" not in ada.git("ls-remote", "origin")


def test_a_hotfix_and_its_backport_land_on_their_bases(team):
    ada = team.ada

    def land():
        ada.follow(lambda answer: None, until=("publish",))
        team.bob.review(number := team.publish())
        landed = team.land(number, "squash")
        ada.wf("sync")
        return landed

    ada.completed({"src/feature.py": "1\n"}), land()
    ada.approve(ada.wf("task", "new", "Fix", "--path", "src/**", "--base", RELEASE, "--start"))
    ada.commit(FIX)
    hotfix = ada.wf("why", land())["task"]["id"]
    ada.approve(ada.wf("task", "backport", hotfix, "--to", "main"))
    assert f"Backports: {hotfix}, exactly" in ada.note(land())
    assert ada.git("diff", "--name-only", f"origin/{RELEASE}", "origin/main") == "src/feature.py"
    assert all(ada.wf("verify", f"origin/{base}", "--accepted")["ok"] for base in (RELEASE, "main"))

    ada.completed({"src/next.py": "1\n"})
    team.bob.review(number := team.publish())
    ada.api("PATCH", f"pulls/{number}", {"base": RELEASE})
    assert team.is_stopped(number, "the Task is for main")


def test_the_author_alone_cannot_land_a_change_to_an_owned_path(server, tmp_path):
    team = Team(server, tmp_path, (*ON_FORGE, "owners add /src/payments/ ada cy"))
    ada, cy = team.ada, team.join("cy")
    ada.completed({"src/payments/fee.py": "1\n"})
    number = team.publish()
    team.bob.review(number)
    assert team.is_stopped(number, "owners of src/payments/fee.py")

    ada.git("push", "-q", "--no-verify", "origin", "HEAD:refs/heads/scratch")
    assert team.check(ada.open_pull_request(ada.branch, "scratch"))["ok"]  # which has the same head
    assert ada.try_merge(number)[0] == 405

    ada.approve(ada.wf("allow", "--commit", "HEAD"))
    ada.wf("policy", "set", "owners")
    ada.approve(ada.wf("policy", "set", "acceptance", "gate"))
    ada.follow(until=("publish", "wait"))
    assert ada.wf("sync")["pushed"] and ada.wf("verify", "--accepted")["ok"]
    assert team.is_stopped(number, "earlier policies still count")
    assert not team.check(number, pin="")["ok"]

    cy.review(number)
    team.land(number)


def test_only_an_approval_that_stands_for_this_head_by_someone_else_counts(team):
    ada, bob, cy, dee = team.ada, team.bob, team.join("cy"), team.join("dee")
    task = ada.completed()
    number = team.publish()
    for _ in range(7):  # which fill more than two pages
        bob.review(number, "COMMENT")
    dee.review(number)
    assert team.is_stopped(number, "does not list that login")

    approval = bob.review(number)
    ada.wf("sync")
    assert ada.show(task)["status"] == "accepted" and team.check(number)["ok"]
    team.admin("POST", f"pulls/{number}/reviews/{approval['id']}/dismissals", {"message": "No"})
    assert team.is_stopped(number, "needs the approval of")  # although the state says accepted
    ada.wf("sync")
    assert ada.show(task)["status"] == "awaiting_review"

    bob.review(number), ada.wf("sync")
    edit(ada, task, lambda record: record["acceptance"].update(actor="cy")), ada.wf("sync")
    assert ada.show(task)["acceptance"]["actor"] == "bob"

    cy.review(number)
    bob.git("fetch", "-q"), bob.git("switch", "-q", ada.branch)
    bob.commit({"src/limit.py": "LIMIT = 2\n"}, "A suggestion"), bob.git("push", "-q")
    bob.review(team.settled(number))
    assert team.is_stopped(number, "other content than its checks ran on")
    ada.wf("sync")
    ada.follow(until=("publish",))
    team.publish()
    assert team.is_stopped(number, "for an older head") and team.is_stopped(number, "pushed to it")

    cy.review(number)
    team.land(number, "squash")
    assert ada.wf("sync")["landed"] == [task] and ada.show(task)["review"]["reviewer"] == "cy"


def test_an_approval_counts_neither_from_the_commit_s_author_nor_for_another_base(team):
    ada, bob, cy = team.ada, team.bob, team.join("cy")
    bob.git("switch", "-qc", "fix"), bob.commit(FIX), bob.git("push", "-q", "origin", "fix")
    ada.git("fetch", "-q")
    ada.approve(ada.wf("allow", "--commit", "origin/fix")), ada.wf("sync")
    bob.review(number := team.settled(ada.open_pull_request("fix", RELEASE)))
    assert team.is_stopped(number, "did the work")
    cy.review(number)
    assert team.check(number)["ok"]
    ada.api("PATCH", f"pulls/{number}", {"base": "main"})
    assert team.is_stopped(number, "another base since")


def test_a_request_for_changes_reaches_the_agent_and_a_person_s_text_is_kept(team):
    ada = team.ada
    task = ada.completed()
    number = team.publish()
    ada.api(
        "PATCH",
        f"pulls/{number}",
        {"body": "Mine\n\n" + team.admin("GET", f"pulls/{number}")["body"]},
    )
    on_a_line = [{"path": "src/limit.py", "new_position": 1, "body": "Here"}]
    asking = {"event": "REQUEST_CHANGES", "body": "The limit is 2", "comments": on_a_line}
    team.bob.api("POST", f"pulls/{number}/reviews", asking)
    assert "The limit is 2; in src/limit.py: Here" in ada.wf("sync")["next"]["step"]["description"]
    ada.follow(lambda _: {"src/limit.py": "LIMIT = 2\n"}, until=("publish",))
    assert team.publish() == number
    text = team.admin("GET", f"pulls/{number}")["body"]
    assert text.startswith("Mine\n") and text.count("## Rate limiting") == 1 and "Rejected" in text

    other = team.join("cy")
    other.wf("sync"), other.git("switch", "-qc", "typo"), other.stage({"README.md": "# Fixed\n"})
    other.approve(other.wf("allow", "--reason", "A typo")), other.git("commit", "-qm", "Typo")
    other.wf("sync"), other.git("push", "-q", "origin", "typo")
    team.bob.review(typo := team.settled(other.open_pull_request("typo")))
    squashed = team.land(typo, "squash")
    team.after_merge()
    assert "Exception: A typo" in team.comments(typo)[0] and "A typo" in team.ci.note(squashed)

    assert team.ci.wf("verify", "--reviewed", squashed)["commits"][0]["reviewer"] == "bob"

    ada.wf("review", "submit", "--verdict", "APPROVED")  # which she does not sync
    ada.api("POST", f"pulls/{number}/update")  # the button "Update branch"
    team.bob.review(team.settled(number))
    team.land(number)
    assert team.after_merge()["landed"] == [task]
    assert ada.wf("sync")["diverged"] == []


def test_a_sole_owner_s_change_and_an_adopted_pull_request_each_take_one_approval(server, tmp_path):
    team = Team(server, tmp_path, (*ON_FORGE, "owners add /src/limit.py ada"))
    ada, dan = team.ada, team.join("dan")
    ada.completed()
    number = team.publish()
    assert team.is_stopped(number, "someone other than the author")
    assert "Needs the approval of" in team.admin("GET", f"pulls/{number}")["body"]
    team.bob.review(number), team.land(number), ada.wf("sync")

    dan.git("pull", "-q"), dan.git("switch", "-qc", "his"), dan.commit({"src/his.py": "1\n"})
    dan.git("push", "-q", "origin", "his")
    theirs = team.settled(dan.open_pull_request("his"))
    ada.git("fetch", "-q", "origin", f"refs/pull/{theirs}/head:theirs"), ada.git("switch", "theirs")
    task = ada.wf("task", "new", "His fix", "--adopt")["id"]
    ada.follow(until=("publish",))
    assert team.publish() == theirs
    team.bob.review(theirs), team.land(theirs)
    assert (
        ada.wf("sync")["landed"] == [task] and ada.wf("verify", "origin/main", "--reviewed")["ok"]
    )


@pytest.mark.parametrize("style", ["squash", "rebase", "merge"])
def test_a_bot_passes_within_its_paths_and_is_covered_on_the_base(server, tmp_path, style):
    team = Team(server, tmp_path, ["standing add deps --path package.json --login bot"])
    bot, ada = team.join("bot"), team.ada

    def propose(branch, *commits):
        bot.git("switch", "-qc", branch, "origin/main")
        for files in commits:
            bot.commit(files)
        bot.git("push", "-q", "origin", branch)
        return team.settled(bot.open_pull_request(branch))

    assert team.is_stopped(
        propose("wide", {"package.json": "1\n", **FIX}), "leaves out src/limit.py"
    )
    joined = propose("joined", {"package.json": "2\n"})
    team.bob.git("fetch", "-q"), team.bob.git("switch", "-q", "joined")
    team.bob.commit({"package.json": "3\n"}), team.bob.git("push", "-q")
    assert team.is_stopped(team.settled(joined), "bob has pushed too")

    number = propose("bump", {"package.json": "4\n"}, {"package.json": "5\n"})
    landed = team.land(number, style)
    team.after_merge(), ada.wf("sync")
    rows = ada.wf("verify", "origin/main", "--accepted")["commits"]
    assert {row["rule"]["name"] for row in rows if row["records"]} == {"deps"}
    assert "standing rule deps" in ada.note(landed) and "by bot" in team.comments(number)[0]
    assert ada.new_task("package.json")["status"] == "awaiting_execution_authorization"


@pytest.mark.parametrize("policy", [ON_FORGE, ["set merge squash"]])
def test_a_stranger_s_own_approval_in_a_fork_never_turns_the_check_green(server, tmp_path, policy):
    team = Team(server, tmp_path, policy)
    server.token("eve")
    fork = server.api("eve", "POST", f"repos/{team.slug}/forks", {})["full_name"]
    eve = Person(server, "eve", fork, tmp_path)
    eve.git("remote", "add", "upstream", f"{server.url}/{team.slug}.git")
    eve.git("fetch", "-q", "upstream")
    eve.wf("sync", "--fetch-only", "upstream"), eve.wf("sync")
    if policy == ON_FORGE:
        eve.approve(eve.wf("policy", "set", "acceptance", "gate"))
    eve.accepted()
    number = team.settled(eve.wf("task", "publish")["pullRequest"]["number"])
    assert eve.wf("verify", "--accepted")["ok"] and STATE in eve.git("ls-remote", "origin")
    assert team.is_stopped(number, "task new TITLE --adopt")

    ada = team.ada
    ada.git("fetch", "-q", "origin", f"refs/pull/{number}/head")
    ada.approve(ada.wf("allow", "--commit", "origin/main..FETCH_HEAD")), ada.wf("sync")
    team.bob.review(number)
    team.land(number)
    team.after_merge()
    assert "Exception:" in team.comments(number)[0]
    assert team.ci.wf("verify", "origin/main", "--accepted")["ok"]


def test_after_redact_nothing_that_three_clones_or_gitea_s_refs_reach_has_the_text(team, tmp_path):
    ada, text = team.ada, "correct horse"
    ada.completed(objective=f"Use {text}")
    team.bob.review(number := team.publish())
    team.land(number, "squash")
    others = [team.bob, team.join("cy")]
    for one in (ada, *others):
        one.wf("sync")
    ada.approve(ada.wf("redact", "--stdin", stdin=text)), ada.wf("sync")
    for one in others:
        one.approve(one.wf("sync", status=1)), one.wf("sync")
    Checkout(tmp_path).git("clone", "-q", "--mirror", f"{team.server.url}/{team.slug}.git", "all")
    assert text not in "".join(map(reachable, (ada, *others, Checkout(tmp_path / "all"))))
    assert all(one.wf("verify", "origin/main", "--accepted")["ok"] for one in (ada, *others))


def test_a_lost_login_or_program_is_a_clear_error_and_never_an_acceptance(team):
    ada = team.ada
    task = ada.completed()
    team.bob.review(number := team.publish())
    assert team.check(number)["ok"]
    for person in (ada, team.ci):
        settings = Path(person.env["XDG_CONFIG_HOME"], "tea/config.yml")
        settings.write_text(settings.read_text().replace(team.server.token(person.login), "0" * 40))
    assert "tea login add" in ada.wf("sync")["warnings"][0]
    assert ada.wf("task", "publish", status=4)["error"]["code"] == "forge_login"
    assert team.check(number)["error"]["code"] == "forge_login"

    ada.git("config", "workflow.forge", "gitea")
    without = {
        "PATH": os.pathsep.join(one for one in os.get_exec_path() if not Path(one, "tea").exists())
    }
    assert "tea is not on PATH" in ada.wf("sync", env=without)["warnings"][0]
    assert "Open a pull request" in ada.run("task", "publish", env=without).out
    assert ada.show(task)["status"] == "awaiting_review"


def test_the_recipe_s_last_step_reports_the_check(team, tmp_path):
    team.ada.completed()
    team.bob.review(number := team.publish())
    (tmp_path / "event.json").write_text(
        json.dumps({"pull_request": team.admin("GET", f"pulls/{number}")})
    )
    recipe = yaml.safe_load((Path(__file__).parents[2] / "docs/ci/gitea.yml").read_text())
    given = {
        "GITEA_ACTIONS": "true",
        "GITEA_TOKEN": team.server.token("ci"),
        "GITHUB_SERVER_URL": team.server.url,
        "GITHUB_REPOSITORY": team.slug,
        "GITHUB_EVENT_NAME": "pull_request_review",
        "GITHUB_EVENT_PATH": str(tmp_path / "event.json"),
        "HOME": str(tmp_path / "runner-home"),
    }
    (tmp_path / "runner").mkdir()
    command = ["bash", "-ec", recipe["jobs"]["check"]["steps"][-1]["run"]]
    subprocess.run(command, cwd=tmp_path / "runner", env=os.environ | given, check=True)
    team.bob.merge(number)
