"""CODEOWNERS is read as the library reads it."""

import pytest
from codeowners import CodeOwners

from gitflow_state.errors import BadInput
from gitflow_state.formats.owners import read_owners
from gitflow_state.rules.quorum import owners_of

FILE = """\
# Everything else
*            @ada
*.js         @bob   # a comment
/build/logs/ cy@example.com
docs/*       @dee
apps/        @eve
/apps/github
**/logs      @fay @gus
/My\\ Files/  @hal
/*.md        @ida
"""
PATHS = [
    *("a.py", "x/y.js", "y.js/z.txt", "build/logs/a", "x/build/logs", "docs/a.md", "docs/x/a.md"),
    *("x/docs/a.md", "apps/a", "x/apps/a", "apps/github/a", "My Files/a", "a.md", "x/a.md", "apps"),
]


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "CODEOWNERS").write_bytes(text.encode(encoding))
    return read_owners(str(tmp_path / "CODEOWNERS"))


@pytest.mark.parametrize("path", PATHS)
def test_each_path_has_the_owners_that_the_library_gives_it(tmp_path, path):
    ours = [name for one, _ in owners_of(read(tmp_path, FILE), [path]) for name in one.names]
    assert ours == [name.removeprefix("@") for _, name in CodeOwners(FILE).of(path)]


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    assert read(tmp_path, FILE.replace("\n", "\r\n"), "utf-8-sig") == read(tmp_path, FILE)


def test_each_section_of_gitlab_s_counts_with_its_own_number(tmp_path):
    text = "* @ada\n[Payments][2] @bob @cy\n/pay/\n^[Optional]\n* @dee\n"
    found = owners_of(read(tmp_path, text), ["pay/fee.py"])
    assert [(one.names, one.count) for one, _ in found] == [(["ada"], 1), (["bob", "cy"], 2)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("/src/ @acme/payments", "is a team"),
        ("/src/ ada", "not a path followed by owners"),
        ("!/src/ @ada", "not a path followed by owners"),
        ("src/.* @ada", "regular expression"),
        ("src/[a @ada", "no pattern"),
    ],
)
def test_what_would_be_misread_is_refused_by_line(tmp_path, line, cause):
    with pytest.raises(BadInput, match=cause) as refused:
        read(tmp_path, f"* @ada\n{line}\n")
    assert refused.value.message.startswith("line 2 of")
