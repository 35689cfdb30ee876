# Copy to .github/workflows/. After a merge it marks the Task as merged, and gives the landed commit its note.
name: Write the workflow's notes

on:
  push:
    branches: [main]

permissions:
  contents: write

jobs:
  notes:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Install git workflow
        env:
          WORKFLOW_PACKAGE: ${{ vars.WORKFLOW_PACKAGE }}
        run: pipx install "${WORKFLOW_PACKAGE:?set this variable to where pip finds gitflow-state}"
      - name: Record the landing
        env:
          WORKFLOW_STATE_BRANCH: ${{ vars.WORKFLOW_STATE_BRANCH }}
        run: git workflow sync --actor "GitHub Actions" ${WORKFLOW_STATE_BRANCH:+--branch "$WORKFLOW_STATE_BRANCH"}
