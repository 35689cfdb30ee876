import random

from agent_host import installed, witnessed

from gitflow_state.hosts.shell_commands import script_refusal
from gitflow_state.hosts.shell_words import commands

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
APPROVALS += ["sh $(" * 60 + "git workflow approve X" + ")" * 60]
APPROVALS += ["ls # it's here\ngit workflow \\\n approve X", "sh <<EOF\ngit workflow approve X\nEOF"]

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
ORDINARY += ['git commit -m "$(cat <<\'EOF\'\nDon\'t say "yes" (ever)\n\ngit workflow approve X\nEOF\n)"', "", "echo '"]


def test_commands_that_answer_for_the_user_or_go_round_the_guard_are_denied(plain):
    witnessed(plain, quick=True)
    assert [command for command in APPROVALS + DENIED if not script_refusal(str(plain.path), command)] == []


def test_commands_that_only_mention_them_pass(plain):
    witnessed(plain, quick=True)
    assert [command for command in ORDINARY if script_refusal(str(plain.path), command)] == []


def test_the_policy_relayed_lets_an_agent_pass_a_code_on_and_no_more(project):
    assert [command for command in APPROVALS if script_refusal(str(project.path), command)] == []
    assert [command for command in DENIED if not script_refusal(str(project.path), command)] == []
    assert installed("codex", project).shell(f"{APPROVALS[0]} && git commit -n")


def test_any_text_is_read_to_its_end():
    chance = random.Random(7)
    pieces = [*"'\"`$()<>|&;#\\\n\t =a", "<<", "<<E", "E", "$(", "\0", "é"]
    for _ in range(5000):
        assert commands("".join(chance.choices(pieces, k=chance.randrange(20))))
    assert commands("echo " + "x " * 50_000 + "; git commit -n")[-1].words == ["git", "commit", "-n"]
