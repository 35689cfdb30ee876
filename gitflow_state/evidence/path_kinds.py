"""Says from its name whether a path is a test, test configuration, a document or source."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Literal

from gitflow_state.git.patterns import is_literal, matches

if TYPE_CHECKING:
    from gitflow_state.state.record_types import SettingsJson

# `setting` is what is sensitive and no test configuration: CI, dependencies, agents' instructions.
PathKind = Literal["test", "test_config", "setting", "document", "source"]


def _named(*names: str) -> str:
    """Build an expression for these file names, in any folder."""
    return rf"(^|/)({'|'.join(names)})$"


def _under(*folders: str) -> str:
    """Build an expression for all that lies in these folders, at any depth."""
    return rf"(^|/)({'|'.join(folders)})/"


_SCRIPT = r"\.([cm]?[jt]s|jsonc?|ya?ml)"
_TEST_CONFIG = _named(
    r"conftest\.py|\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|\.coveragerc",
    r"(site|user)customize\.py",
    rf"(jest|vitest|ava|playwright|cypress|karma)\.(config|conf|setup|workspace)(\.[\w-]+)?{_SCRIPT}",
    rf"\.(mocharc|nycrc|c8rc|taprc)({_SCRIPT})?|mocha\.opts|setupTests\.[jt]sx?",
    r"\.rspec|phpunit\.xml(\.dist)?|nextest\.toml|run[-_]?tests?(\.(sh|py|[cm]?js))?",
)
_TEST_FOLDER = "|".join(
    [
        _under("[Tt]ests?|__tests__|__snapshots__|__mocks__|testdata|e2e", r"[\w.]+\.Tests"),
        "^(testing|cypress)/",
    ]
)
_TEST_FILE = _named(
    r"test_[^/]*\.(py|rb|c|cc|cpp|sh|lua)|tests?\.(py|sh|rs|[cm]?[jt]s)|test-[^/]*\.([cm]?[jt]s|sh)",
    r"[^/]+_(test|spec)\.(py|go|rb|rs|c|cc|cpp|exs|dart|sh|lua|[cm]?[jt]s)",
    r"[^/]+\.(test|spec|test-d|cy)\.[cm]?[jt]sx?|[^/]+\.(bats|snap|t|feature)",
    r"[^/]+(Test|Tests|Spec)\.(java|kt|scala|cs|php|swift)",
    r"spec_helper\.rb|rails_helper\.rb",
)
_CI = "|".join(
    [
        _under(r"\.github/(workflows|actions)|\.(gitea|forgejo)/workflows"),
        _under(r"\.(circleci|buildkite|woodpecker|ci|husky|githooks|devcontainer)|\.gitlab/ci"),
        _named(
            r"\.(gitlab-ci|travis|drone|woodpecker|pre-commit-config|readthedocs)\.ya?ml",
            r"(azure-pipelines|bitbucket-pipelines|\.?appveyor|\.?lefthook|\.?codecov)\.ya?ml",
            r"Jenkinsfile|CODEOWNERS|dependabot\.ya?ml|renovate\.json5?",
        ),
    ]
)
_BUILD = _named(
    r"pyproject\.toml|setup\.(py|cfg)|MANIFEST\.in|\.python-version|\.?ruff\.toml|\.?mypy\.ini",
    r"\.flake8|\.?pylintrc|pyrightconfig\.json",
    r"package\.json|\.npmrc|\.yarnrc(\.yml)?|\.nvmrc|pnpm-workspace\.yaml|\.babelrc|biome\.jsonc?",
    rf"[jt]sconfig(\.[\w-]+)?\.json|\.eslintrc({_SCRIPT})?|deno\.jsonc?",
    rf"(vite|webpack|rollup|babel|eslint|next|tsup)\.config{_SCRIPT}",
    r"Cargo\.toml|build\.rs|rust-toolchain(\.toml)?|\.cargo/config(\.toml)?|\.golangci\.ya?ml",
    r"(GNUm|[Mm])akefile|[^/]+\.mk|[Jj]ustfile|Taskfile\.ya?ml|Rakefile|CMakeLists\.txt",
    r"meson\.build|configure\.ac|BUILD(\.bazel)?|(MODULE|WORKSPACE)\.bazel|flake\.nix",
    r"pom\.xml|(build|settings)\.gradle(\.kts)?|[^/]+\.(csproj|gemspec)|mix\.exs",
    r"(Docker|Container)file(\.[\w-]+)?|(docker-)?compose(\.[\w-]+)?\.ya?ml",
)
_DEPENDENCIES = _named(
    r"(requirements|constraints)[^/]*\.(txt|in)|[^/]+[-_]requirements\.txt",
    r"requirements/[^/]+\.(txt|in)|Pipfile|environment\.ya?ml|pylock\.toml",
    r"[^/]+\.lockb?|package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml",
    r"go\.(mod|sum|work)|Gemfile|composer\.json|\.gitmodules",
)
_IGNORING = _named(r"\.(git|docker|npm|eslint|prettier)?ignore|\.gitattributes|\.lfsconfig")
_AGENTS = "|".join(
    [
        _under(r"\.(claude|codex|gemini|cursor|windsurf|agents|github/copilot)"),
        _under(r"\.github/(instructions|prompts|agents|hooks|skills)"),
        _named(
            r"(AGENTS?|CLAUDE|GEMINI)(\.(local|override))?\.md|copilot-instructions\.md",
            r"\.(cursor|windsurf|cline)rules|\.?mcp\.json",
        ),
    ]
)
_SETTINGS = {
    "CI": _CI,
    "agents' instructions or settings": _AGENTS,
    "dependencies": _DEPENDENCIES,
    "ignore or attribute rules": _IGNORING,
    "build configuration": _BUILD,
}
_ABOUT_THE_PROJECT = _named(
    r"(?i:readme|change(s|log)|history|news|licen[sc]e|copying|notice|authors|contributors)"
    r"([-_][\w-]+)?(\.(md|rst|txt))?"
)
_DOCUMENT = "|".join(
    [
        r"(?i:\.(md|mdx|markdown|rst|adoc|org))$|^[^/]+\.txt$",
        r"^(docs?|documentation|man|\.github|\.changeset|changelog\.d|newsfragments)/",
        _named(r"\.editorconfig|\.mailmap|\.git-blame-ignore-revs|CITATION\.cff|mkdocs\.ya?ml"),
    ]
)
_CODE = (
    r"\.(pyi?|pyx|[cm]?[jt]sx?|vue|svelte|rs|go|[ch](pp|xx)?|cc|hh|java|kts?|scala|groovy|rb|php"
    r"|cs|fs|swift|mm?|p[lm]|t|lua|(ba|z)?sh|bats|exs?|erl|hs|mli?|clj[sc]?|dart|zig|nim|jl|R|tcl"
    r"|awk|mk)$"
)


def is_code(path: str) -> bool:
    """Is it a program's text, and so neither data nor a document?"""
    return bool(re.search(_CODE, path))


def _any_match(patterns: list[str], path: str) -> bool:
    """Match as a Plan is read: `*.snap` at any depth, `./*.snap` at the top, `t/*` all the way."""
    for pattern in patterns:
        if "/" not in pattern and not is_literal(pattern):
            pattern = f"**/{pattern}"
        elif pattern.endswith("/*"):
            pattern += "*"
        if matches(pattern.removeprefix("./"), path):
            return True
    return False


class PathKinds:
    """The defaults, as a policy corrects them.

    `examiners` are further files that are test configuration in one change.
    """

    def __init__(self, policy: SettingsJson, examiners: frozenset[str] = frozenset()) -> None:
        self._examiners = examiners
        self._corrections: dict[PathKind, list[str]] = {
            "test_config": policy["testConfig"],
            "test": policy["tests"],
            "source": policy["sources"],
            "document": policy["documents"],
        }

    def of(self, path: str) -> PathKind:
        for kind, patterns in self._corrections.items():
            if _any_match(patterns, path):
                return kind
        if path in self._examiners or re.search(_TEST_CONFIG, path):
            return "test_config"
        if re.search(_ABOUT_THE_PROJECT, path):
            return "document"
        if re.search(_TEST_FOLDER, path) and not re.search(_AGENTS, path):
            return "test"
        if _setting(path):
            return "setting"
        if re.search(_TEST_FILE, path):
            return "test"
        if re.search(_DOCUMENT, path):
            return "document"
        return "source"

    def sensitivity(self, path: str) -> str | None:
        """Say what makes a path sensitive, if anything does."""
        if self.of(path) == "test_config":
            return "test configuration"
        if self.of(path) == "test":  # such as a fixture's package.json
            return None
        return _setting(path)

    def may_hold_source(self, pattern: str) -> bool:
        """Can a Plan's pattern match source? A name without a dot is taken for a folder."""
        example = re.sub(r"\[[^\]]*\]|[*?]+", "x", pattern)
        return self.of(example) == "source" and (
            "." in example.rpartition("/")[2] or self.of(f"{example}/x") == "source"
        )


def _setting(path: str) -> str | None:
    return next((what for what, names in _SETTINGS.items() if re.search(names, path)), None)
