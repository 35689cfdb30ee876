# Include this from .gitlab-ci.yml, and turn on "Pipelines must succeed". See docs/forges.md.

# All of your jobs then run in the merge request's pipeline. GitLab ignores a branch's pipeline once
# there is such a one, so without this your failing tests would not stop a merge.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS && $CI_COMMIT_REF_PROTECTED != "true"
      when: never
    - when: always

git-workflow:
  image: condaforge/miniforge3
  variables: { GIT_DEPTH: "0", GIT_STRATEGY: clone }
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH && $CI_COMMIT_REF_PROTECTED == "true"
  script:
    - conda install --yes --quiet glab
    - pip install --quiet "${WORKFLOW_PACKAGE:?set this variable to where pip finds gitflow-state}"
    - git remote set-url --push origin "${WORKFLOW_PUSH_URL:-$(git remote get-url origin)}" && git workflow ci
