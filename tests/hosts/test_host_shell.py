import random

from agent_host import installed, witnessed
from samples import APPROVALS, DENIED, ORDINARY

from gitflow_state.hosts.shell_commands import script_refusal
from gitflow_state.hosts.shell_words import commands

APPROVALS += ["sh $(" * 60 + "git workflow approve X" + ")" * 60]
APPROVALS += [
    "ls # it's here\ngit workflow \\\n approve X",
    "sh <<EOF\ngit workflow approve X\nEOF",
]


ORDINARY += [
    'git commit -m "$(cat <<\'EOF\'\nDon\'t say "yes" (ever)\n\ngit workflow approve X\nEOF\n)"',
    "",
    "echo '",
]


def test_commands_that_answer_for_the_user_or_go_round_the_guard_are_denied(plain):
    witnessed(plain, quick=True)
    assert [
        command for command in APPROVALS + DENIED if not script_refusal(str(plain.path), command)
    ] == []


def test_commands_that_only_mention_them_pass(plain):
    witnessed(plain, quick=True)
    assert [command for command in ORDINARY if script_refusal(str(plain.path), command)] == []


def test_the_policy_relayed_lets_an_agent_pass_a_code_on_and_no_more(project):
    assert [command for command in APPROVALS if script_refusal(str(project.path), command)] == []
    assert [command for command in DENIED if not script_refusal(str(project.path), command)] == []
    assert installed("codex", project).shell(f"{APPROVALS[0]} && git commit -n")


def test_under_acceptance_on_the_forge_an_agent_neither_approves_nor_merges_there(project):
    deciding = [
        "gh pr merge 7 --squash",
        "gh pr -R a/b review 7 --approve",
        "env GH_TOKEN=x gh pr review -a",
        "gh api -X PUT repos/a/b/pulls/7/merge",
        "gh api repos/a/b/pulls/7/reviews -f event=APPROVE",
        "gh api graphql -f query='mutation { mergePullRequest(input: {}) }'",
        "glab mr approve 7",
        "glab mr create --auto-merge",
        "tea pulls merge 7",
        "tea pr lgtm 7",
        "tea api -X POST repos/a/b/statuses/abc",
    ]
    reading = [
        "gh pr view 7 --comments",
        "gh pr review 7 --comment --body merge",
        "gh pr create --title merge",
        "gh api repos/a/b/pulls/7/reviews",
        "glab mr list",
        "tea pulls 7",
    ]
    assert not any(script_refusal(str(project.path), command) for command in deciding)
    for setting in (("landing", "forge"), ("reviewers", "bob"), ("acceptance", "forge")):
        asked = project.wf("policy", "set", *setting)
    project.approve(asked)
    denied = [one for one in deciding + reading if script_refusal(str(project.path), one)]
    assert denied == deciding


def test_git_refs_and_other_letter_cases_do_not_reach_the_state(project):
    denied = ["git refs delete refs/workflow/state", "git refs update refs/workflow/state HEAD"]
    for command in [*denied, "rm .GIT/hooks/pre-commit"]:
        assert script_refusal(str(project.path), command)
    assert not script_refusal(str(project.path), "git refs list refs/workflow/")


def test_any_text_is_read_to_its_end():
    chance = random.Random(7)
    pieces = [*"'\"`$()<>|&;#\\\n\t =a", "<<", "<<E", "E", "$(", "\0", "é"]
    for _ in range(5000):
        assert commands("".join(chance.choices(pieces, k=chance.randrange(20))))
    assert commands("echo " + "x " * 50_000 + "; git commit -n")[-1].words == [
        "git",
        "commit",
        "-n",
    ]


def test_the_guard_s_hooks_in_the_configuration_are_not_an_agent_s_to_change(project):
    ours = "hook.git-workflow-pre-push"
    denied = [
        f"git -c {ours}.enabled=false push",
        f"git -c {ours}.event= push",
        f"git --config-env={ours}.command=X push",
        "git -c Hook.pre-commit.Enabled=false commit",
        f"GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0={ours}.enabled GIT_CONFIG_VALUE_0=0 git push",
        f"git config {ours}.command true",
        "git config set --global hook.pre-push.enabled false",
        f"git config unset {ours}.event",
        f"git config --remove-section {ours}",
        f"git config rename-section {ours} old",
    ]
    allowed = [
        f"git config {ours}.command",
        f"git config get {ours}.event",
        "git config hook.lint.event pre-commit",
        "git hook list pre-commit",
        f"git commit -m 'Explain {ours}.enabled=false'",
    ]
    refused = [line for line in denied + allowed if script_refusal(str(project.path), line)]
    assert refused == denied
