"""The path matcher agrees with Git's own `:(glob)` pathspecs, and no pattern makes it slow."""

import itertools
import random

import pytest
import soak

from gitflow_state.git.patterns import matches

NAMES = [
    "a",
    "b",
    "ab",
    "a.b",
    ".a",
    "A",
    "a b",
    "é",
    "a\nb",
    "*",
    "[a]",
    "a-",
    "]",
    "\\",
    "\udcff",
    "1",
    "a\v",
]
PIECES = [
    *"aab/////***?.-]![^\\ éA1",
    "**",
    "**",
    "***",
    "/**/",
    "[ab]",
    "[!a]",
    "[^a]",
    "[a-c]",
    "[b-a]",
    "[]a]",
    "[a-]",
    "[--b]",
    "[\\]]",
    "[/]",
    "[.-0]",
    "[[:alpha:]]",
    "[[:upper:][:digit:]]",
    "[![:space:]]",
    "[[:punct:]]",
    "[[:no:]]",
    "[[:a]",
    "[[:alpha:]-]",
    "[a-[:digit:]]",
    "[[::]]",
    "[[:A:]]",
    "\\*",
    "\\/",
]
FOLDERS = ["", "a/", "ab/", "a/a/", "a/ab/", "ab/a/a/", "[a]/", "é/"]
PATHS = [folder + name for folder, name in itertools.product(FOLDERS, NAMES)]
FILES = [path for path in PATHS if not any(other.startswith(path + "/") for other in PATHS)]


def test_generated_patterns_match_what_git_ls_files_lists(plain):
    blob, chance, tried = plain.rev("HEAD:README.md"), random.Random(soak.SEED), 0
    plain.git("read-tree", "--empty")
    plain.git(
        "update-index",
        "-z",
        "--index-info",
        stdin="".join(f"100644 {blob}\t{path}\0" for path in FILES),
    )
    while tried < (20_000 if soak.IS_LONG else 600):
        pattern = "".join(chance.choices(PIECES, k=chance.randint(1, 5)))
        if {"", ".", ".."} & {*pattern.split("/")}:  # a Plan's patterns are normalized
            continue
        listed = set(plain.git("ls-files", "-z", "--", f":(glob){pattern}").split("\0")[:-1])
        assert {path for path in FILES if matches(pattern, path)} == listed, pattern
        tried += 1
    soak.tally(patterns=tried)


@pytest.mark.parametrize(
    "pattern",
    ["*a" * 500 + "b", "**/a/" * 200 + "b", "[" * 1024, "[[:" * 341, "**/*a*/" * 140 + "b"],
)
def test_no_pattern_of_the_allowed_length_backtracks_without_end(pattern):
    assert not matches(pattern, "a" * 4000) and not matches(pattern, "a/" * 2000 + "c")
