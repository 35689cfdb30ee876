# Copy to .gitea/workflows/, and on main require the status `git-workflow/main`. See docs/forges.md.
name: git workflow

on:
  pull_request:
    types: [opened, reopened, synchronize, edited]
  pull_request_review:
  push:
    branches: [main] # and your other bases

env:
  GITEA_TOKEN: ${{ secrets.WORKFLOW_TOKEN }} # of an account that may push, and is no reviewer
  WORKFLOW_PACKAGE: ${{ vars.WORKFLOW_PACKAGE }}
  WORKFLOW_POLICY: ${{ vars.WORKFLOW_POLICY }}
  WORKFLOW_APPROVERS: ${{ vars.WORKFLOW_APPROVERS }}
  WORKFLOW_STATE_BRANCH: ${{ vars.WORKFLOW_STATE_BRANCH }}

jobs:
  check:
    runs-on: ubuntu-latest
    container: condaforge/miniforge3
    steps:
      - run: conda install --yes --quiet tea
      - run: pip install --quiet "${WORKFLOW_PACKAGE:?set this variable to where pip finds gitflow-state}"
      - run: |
          tea login add --name ci --url "$GITHUB_SERVER_URL" --token "$GITEA_TOKEN"
          git clone --quiet "${GITHUB_SERVER_URL%%://*}://$GITEA_TOKEN@${GITHUB_SERVER_URL#*://}/$GITHUB_REPOSITORY" .
          git workflow ci --status
