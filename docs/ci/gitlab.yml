# Include this from .gitlab-ci.yml. docs/teams.md lists the variables.
# A merge request can edit its own pipeline, unless the project's CI configuration file is kept in another project.
.workflow:
  image: python:3.13
  variables:
    GIT_DEPTH: "0"
    GIT_STRATEGY: clone
  before_script:
    - pip install --quiet "${WORKFLOW_PACKAGE:?set this variable to where pip finds gitflow-state}"

workflow-verify:
  extends: .workflow
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - |
      names() { printf '%s\n' "$1" | tr -s ', \r' '\n' | grep -qixF -e "$GITLAB_USER_LOGIN"; }
      if names "$WORKFLOW_SKIP_LOGINS" || ! names "${WORKFLOW_CHECK_LOGINS:-$GITLAB_USER_LOGIN}"; then
        echo "Skipped for $GITLAB_USER_LOGIN"
        exit 0
      fi
      git fetch --quiet origin "refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
      # Two versions of some record (status 3) are no reason to fail: verify judges the one in force.
      git workflow sync --fetch-only ${WORKFLOW_STATE_BRANCH:+--branch "$WORKFLOW_STATE_BRANCH"} || [ $? = 3 ]
      range="FETCH_HEAD..${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}"
      printf '%s\n' "$WORKFLOW_APPROVERS" | git workflow verify "$range" --accepted ${WORKFLOW_APPROVERS:+--approvers -}

workflow-notes:
  extends: .workflow
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - |
      git remote set-url --push origin "${WORKFLOW_PUSH_URL:?set this masked variable to a URL with a token that may push}"
      git workflow sync --actor "GitLab CI" ${WORKFLOW_STATE_BRANCH:+--branch "$WORKFLOW_STATE_BRANCH"}
