"""One small project in three languages, with a bug in `add` that one of its tests catches."""

import shutil
import venv

import pytest
from harness import Checkout

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")

# Each run is counted beside the checkout. The plugins of this test run would only slow it down.
COUNT = "echo >>../runs"
PYTEST = f"{COUNT}; PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q"
BROKEN = "def add(a, b):\n    return a - b\n\n\ndef neg(a):\n    return -a\n"
FIXED = BROKEN.replace("a - b", "a + b")
STILL_BROKEN = BROKEN.replace("a - b", "a * b")
TEST_NEG = "from calc import add, neg\n\n\ndef test_neg():\n    assert neg(1) == -1\n"
TEST_ADD = "\n\ndef test_add():\n    assert add(2, 3) == 5\n"
PYTHON = {
    ".gitignore": "__pycache__/\n.pytest_cache/\n.env\nlib/\nlocal_settings.py\n",
    "pytest.ini": "[pytest]\npythonpath = src\n",
    "src/calc.py": BROKEN,
    "tests/test_calc.py": TEST_NEG + TEST_ADD,
}
UNNOTICED = {**PYTHON, "tests/test_calc.py": TEST_NEG}  # no test catches the bug yet
WORKING = {**PYTHON, "src/calc.py": FIXED}

NODE = (
    f'{COUNT}; node --test --test-reporter=junit --test-reporter-destination="$GIT_WORKFLOW_JUNIT"'
)
JS_BROKEN = "exports.add = (a, b) => a - b;\nexports.neg = (a) => -a;\n"
JS_NEG = (
    'const { test } = require("node:test");\nconst assert = require("node:assert");\n'
    'const { add, neg } = require("../src/calc.js");\n'
    'test("neg", () => assert.equal(neg(1), -1));\n'
)
JS_ADD = 'test("add", () => assert.equal(add(2, 3), 5));\n'
JAVASCRIPT = {"src/calc.js": JS_BROKEN, "tests/calc.test.js": JS_NEG + JS_ADD}

# It reports nothing but an exit status.
SH = f"{COUNT}; for file in tests/*.sh; do sh -e $file || exit; done"
SH_BROKEN = "add() { echo $(($1 - $2)); }\nneg() { echo $((-$1)); }\n"
SH_NEG = '. src/calc.sh\ntest "$(neg 1)" = -1\n'
SH_ADD = 'test "$(add 2 3)" = 5\n'
SHELL = {"src/calc.sh": SH_BROKEN, "tests/calc.sh": SH_NEG + SH_ADD}


class Calculator(Checkout):
    @classmethod
    def governed(cls, folder, files, *checks):
        """A governed repository that holds `files`, and whose policy has `checks`."""
        project = cls(folder / "project")
        project.path.mkdir()
        project.git("init", "-q", "-b", "main")
        project.commit({"README.md": "# Calculator\n", **files}, "Start")
        return project.init(*(f"--check={check}" for check in checks or [""]))

    @property
    def runs(self):
        return len(self.path.with_name("runs").read_text())

    def begin(self, *steps, **fields):
        self.task = self.started(*steps or [["src/**", "tests/**"]], **fields)

    def finish(self, files, *steps, **fields):
        """Do a one-Step Task. Return the cautions that the agent is told, as words by kind."""
        self.begin(*steps, **fields)
        self.commit(files)
        return self.complete()

    def complete(self, **options):
        cautions = self.wf("step", "complete", **options)["cautions"]
        assert self.branch.startswith("task/") and not self.git("status", "-s", "-uno")
        return {caution["kind"]: caution["why"] for caution in cautions}

    def gate(self):
        """Have the work reviewed, and return the acceptance gate."""
        return self.wf("review", "submit", "--verdict", "APPROVED")["next"]["requiredHumanGate"]

    def shown(self):
        return "\n".join(self.gate()["shows"])

    def set_policy(self, key, *values):
        self.approve(self.wf("policy", "set", key, *values))

    def install_editable(self):
        """Make a `.venv` that finds `src`, as `pip install -e .` would."""
        venv.create(self.path / ".venv", symlinks=True)
        [packages] = self.path.glob(".venv/lib/*/site-packages")
        (packages / "calc.pth").write_text(f"{self.path}/src\n")
