# Shared by the guard's hooks. `git workflow init` fills in both paths, so that a hook works without PATH.
python=@PYTHON@
package=@PACKAGE@

judge() {
	if [ -x "$python" ] && [ -f "$package/gitflow_state/__main__.py" ]; then
		# The guard needs only the standard library, so no site-packages or variable can change what runs.
		"$python" -I -S -c 'import sys; sys.path.append(sys.argv.pop(1)); from gitflow_state.__main__ import main; main()' \
			"$package" hook "$@"
	elif command -v git-workflow >/dev/null; then # it was installed again elsewhere, or this is a container
		git-workflow hook "$@"
	elif [ -x "${python%/*}/git-workflow" ]; then
		"${python%/*}/git-workflow" hook "$@"
	else
		printf '%s\n' >&2 \
			"refused: git workflow guards this repository, but is no longer installed in $package, nor on PATH" \
			"hint: install it again and run \`git workflow init\`; to stop using it, delete the folder ${0%/*}"
		return 1
	fi
}

# `doctor` runs Git's hooks with this variable, to see that they reach the guard and heed its refusal.
if [ -n "${GIT_WORKFLOW_PROBE-}" ]; then
	judge probe "${0##*/}"
	exit 1
fi

# Sets $git_dir. A rebase is never stopped half-way: its result is judged at the next transition or push.
leave_if_rebasing() {
	git_dir=$(git rev-parse --git-dir) || exit 1
	if [ -d "$git_dir/rebase-merge" ] || [ -f "$git_dir/rebase-apply/rebasing" ]; then exit 0; fi
}

# All that a verdict rests on, as one line in $stamp. It is empty if any part is unknown.
take_stamp() {
	stamp=$(git write-tree 2>/dev/null && git rev-parse HEAD refs/workflow/state --symbolic-full-name HEAD 2>/dev/null) ||
		stamp=
	[ ! -f "$git_dir/MERGE_HEAD" ] || stamp=${stamp:+$stamp merge}
	set -f
	set -- $stamp
	stamp=$*
}
