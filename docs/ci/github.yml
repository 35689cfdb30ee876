# Copy to .github/workflows/, and on main require the check `check refs/heads/main`. See docs/forges.md.
name: git workflow

on:
  pull_request:
    types: [opened, reopened, synchronize, edited]
  pull_request_review:
  merge_group:
  push:
    branches: [main] # and your other bases

env:
  GH_TOKEN: ${{ github.token }}
  WORKFLOW_PACKAGE: ${{ vars.WORKFLOW_PACKAGE }}
  WORKFLOW_POLICY: ${{ vars.WORKFLOW_POLICY }}
  WORKFLOW_APPROVERS: ${{ vars.WORKFLOW_APPROVERS }}
  WORKFLOW_STATE_BRANCH: ${{ vars.WORKFLOW_STATE_BRANCH }}

jobs:
  check:
    # A result belongs to a commit, so one for a pull request into another branch must not count here.
    name: check ${{ github.event.merge_group.base_ref || format('refs/heads/{0}', github.event.pull_request.base.ref) }}
    runs-on: ubuntu-latest
    permissions: { contents: write, pull-requests: write } # to record a merge; a fork gets neither
    steps:
      - uses: actions/checkout@v4
        with: { fetch-depth: 0 }
      - run: pipx install "${WORKFLOW_PACKAGE:?set this variable to where pip finds gitflow-state}"
      - run: git workflow ci
