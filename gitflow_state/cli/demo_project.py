"""The files of the demo's project. It needs nothing but Python."""

GREETING = 'def greet(name):\n    return "Helo, " + name\n'
HALF_FIXED = GREETING.replace("Helo", "Hello")
FIXED = HALF_FIXED.replace("+ name", '+ (name or "world")')

TESTS = """\
import unittest

from src.greeting import greet


class Greeting(unittest.TestCase):
    def test_a_name(self):
        self.assertEqual(greet("Ada"), "Hello, Ada")

    def test_no_name(self):
        self.assertEqual(greet(""), "Hello, world")
"""
ONE_SKIPPED = TESTS.replace("    def test_no_name", '    @unittest.skip("")\n    def test_no_name')

# unittest writes no JUnit XML, so this does. pytest needs no such thing.
_RUNNER = """\
import os, sys, unittest

cases, status = "", 0
for module in unittest.defaultTestLoader.discover("tests"):
    for group in module:
        for test in group:
            result = test.run()
            status |= not result.wasSuccessful()
            ending = "<skipped/>" if result.skipped else ""
            ending = ending if result.wasSuccessful() else "<failure/>"
            cases += f'<testcase name="{test.id()}">{ending}</testcase>'
with open(os.environ["GIT_WORKFLOW_JUNIT"], "w") as report:
    report.write(f"<testsuite>{cases}</testsuite>")
sys.exit(status)
"""

AT_THE_START = {
    ".gitignore": "__pycache__/\n",
    "README.md": "# Greeter\n",
    "deploy.cfg": "replicas = 1\n",
    "run_tests.py": _RUNNER,
    "src/greeting.py": GREETING,
    "tests/test_greeting.py": TESTS,
}
