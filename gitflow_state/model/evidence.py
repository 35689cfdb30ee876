"""What the checks showed about a commit, and the cautions that a person should look at."""

from typing import Literal

from gitflow_state.model.base import Model, ObjectId, Via

# In the order in which a gate lists them.
CautionKind = Literal[
    "secret",
    "tests_weakened",
    "tests_unquestioned",
    "tests_prove_nothing",
    "criterion_unproven",
    "no_checks",
    "no_tests_ran",
    "checks_blind",
    "uncommitted_file",
    "disputed",
    "sensitive_path",
    "unreadable",
    "wide_scope",
]
ReportFault = Literal["missing", "too_large", "malformed"]


class Caution(Model):
    """A fact that a person should look at. `claim` is the agent's reason, which no one checked."""

    kind: CautionKind
    why: str
    paths: list[str]
    claim: str = ""


class Tally(Model):
    """How many tests ended in each way."""

    passed: int
    failed: int
    skipped: int


class CheckRun(Model):
    """One run of a check. Output can hold secrets, so only its hash is stored."""

    command: str
    exit_status: int
    duration_ms: int
    output_hash: str
    tests: Tally | None = None
    report_fault: ReportFault | None = None  # why its tests are not known by name
    failed_before: int = 0  # how often it had failed on the same files
    flaky: list[str] = []  # the tests that failed then

    @property
    def passed(self) -> bool:
        """Did it exit with 0, and report no failed test?"""
        return self.exit_status == 0 and not (self.tests and self.tests.failed)


class Questioning(Model):
    """What the runs on other trees showed. A run that was not needed leaves its fields alone."""

    is_off: bool = False  # under the policy `evidence: checks`
    old_tests_hold: bool = False  # the base's tests pass on the new code
    new_tests: int = 0
    may_be_renamed: bool = False  # since some of the base's names are gone
    new_tests_failing: int = 0  # on the base's code
    new_tests_unloaded: int = 0  # those among them whose file cannot even be loaded there
    new_tests_skipped: int = 0  # on the new code, and not counted among `new_tests`
    other_tests_failing: int = 0
    failing_names: list[str] = []  # the first of the new and the other ones
    fails_on_old_code: str | None = None  # a check that does
    fails_without_source: str | None = None
    flaky: list[str] = []  # the tests or checks that failed with the base's tests, and then passed
    not_shown: list[str] = []


class Evidence(Model):
    commit: ObjectId
    tree: ObjectId
    commits: list[ObjectId] = []
    checks: list[CheckRun]
    actor: str
    via: Via | None = None
    recorded_at: str
    questioning: Questioning | None = None
