"""How large and how deep a Plan or an import may be.

Below these, reading takes linear time and memory.
"""

from gitflow_state.errors import BadInput

PLAN_BYTES = 1 << 20  # with its phase files and manifests
IMPORT_BYTES = 32 << 20  # all the files of one import
MARKDOWN_LINES = 200_000
NESTING = 32  # of JSON, YAML and Markdown lists
FRONT_MATTER_CHARACTERS = 64 << 10
STEPS = 500
IMPORT_ITEMS = 50_000
IMPORT_DEPENDENCIES = 500_000


def too_large(what: str) -> BadInput:
    return BadInput("input_too_large", what, hint="split or shorten it; nothing has changed")


def too_deep(name: str) -> BadInput:
    return BadInput(
        "input_too_deep", f"{name} is nested more than {NESTING} deep", hint="flatten it"
    )
