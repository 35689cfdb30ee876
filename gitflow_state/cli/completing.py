"""Shell completion.

Click's own scripts complete a program, not a subcommand of Git, so these hook into Git's.
"""

from contextlib import suppress
from itertools import islice

import click
from click.shell_completion import ShellComplete

from gitflow_state.actions.context import Context
from gitflow_state.agenda.reading import waiting_gates
from gitflow_state.errors import WorkflowError
from gitflow_state.values import short_id

_MOST = 50

# Git's completion calls _git_NAME, both in bash and through its own wrapper for zsh. zsh's _git
# calls _git-NAME.
_GIT_COMPLETION = """\
_git_workflow() {
	local first=$((${__git_cmd_idx:-1} + 1))
	local before=("${words[@]:$first:$((cword - first))}")
	__gitcomp_nl "$(git-workflow --complete "${before[@]}" "$cur" 2>/dev/null)"
}
"""
SCRIPTS = {
    "bash": _GIT_COMPLETION,
    "zsh": _GIT_COMPLETION
    + """\
_git-workflow() {
	local -a found=(${(f)"$(git-workflow --complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
	if (($#found)); then compadd -a found; else _files; fi
}
""",
    "fish": """\
function __git_workflow_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -e words[1..(contains -i workflow $words)]
    git-workflow --complete $words "$current" 2>/dev/null
end
complete -c git -n 'contains workflow (commandline -opc)' -a '(__git_workflow_complete)'
""",
}


def _from_the_state(before: list[str]) -> list[str]:
    wants_code = before in (["approve"], ["reject"])
    if wants_code or before in (["show"], ["log"], ["report"]) or before[-1:] == ["--id"]:
        with suppress(WorkflowError), Context() as ctx:
            if wants_code:
                return [gate["confirmationCode"] for gate in waiting_gates(ctx.state(), _MOST)]
            return [short_id(entry["id"]) for entry in islice(ctx.state().entries(), _MOST)]
    return []


def candidates(root: click.Group, words: list[str]) -> list[str]:
    """`words` end with the one under the cursor.

    Where there is no candidate, the shell offers files.
    """
    *before, current = words or [""]
    stored = [name for name in _from_the_state(before) if name.startswith(current.upper())]
    before = before[1:] if before[:1] == ["help"] else before
    items = ShellComplete(root, {}, "git workflow", "").get_completions(before, current)
    return stored + [item.value for item in items if item.type == "plain"]
