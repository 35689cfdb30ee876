# Copy to .github/workflows/, and make the job a required status check. docs/teams.md lists the variables.
name: Verify the workflow

# This event runs the base's copy of this file, so a pull request cannot edit its own check.
# Nothing from the pull request is checked out or run.
on: pull_request_target

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Install git workflow
        env:
          WORKFLOW_PACKAGE: ${{ vars.WORKFLOW_PACKAGE }}
        run: pipx install "${WORKFLOW_PACKAGE:?set this variable to where pip finds gitflow-state}"
      - name: Verify
        env:
          LOGIN: ${{ github.event.pull_request.user.login }}
          NUMBER: ${{ github.event.pull_request.number }}
          BASE: ${{ github.base_ref }}
          HEAD_SHA: ${{ github.event.pull_request.head.sha }}
          FORK: ${{ github.event.pull_request.head.repo.id != github.event.repository.id && github.event.pull_request.head.repo.clone_url || '' }}
          WORKFLOW_CHECK_LOGINS: ${{ vars.WORKFLOW_CHECK_LOGINS }}
          WORKFLOW_SKIP_LOGINS: ${{ vars.WORKFLOW_SKIP_LOGINS }}
          WORKFLOW_APPROVERS: ${{ vars.WORKFLOW_APPROVERS }}
          WORKFLOW_STATE_BRANCH: ${{ vars.WORKFLOW_STATE_BRANCH }}
        run: |
          names() { printf '%s\n' "$1" | tr -s ', \r' '\n' | grep -qixF -e "$LOGIN"; }
          if names "$WORKFLOW_SKIP_LOGINS" || ! names "${WORKFLOW_CHECK_LOGINS:-$LOGIN}"; then
            echo "Skipped for $LOGIN"
            exit 0
          fi
          git fetch --quiet origin "refs/pull/$NUMBER/head"
          for remote in origin ${FORK:+"$FORK"}; do
            # Two versions of some record (status 3) are no reason to fail: verify judges the one in force.
            git workflow sync --fetch-only "$remote" ${WORKFLOW_STATE_BRANCH:+--branch "$WORKFLOW_STATE_BRANCH"} || [ $? = 3 ]
          done
          printf '%s\n' "$WORKFLOW_APPROVERS" |
            git workflow verify "origin/$BASE..$HEAD_SHA" --accepted ${WORKFLOW_APPROVERS:+--approvers -}
