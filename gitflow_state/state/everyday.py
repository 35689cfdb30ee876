"""The standing rule that `init --light` proposes.

A rule keeps the patterns that it was approved with, so this list may change between versions.
"""

NAME = "everyday"
MOST_LINES = 400

# All but .changeset/ and .changes/, which hold changelog lines.
_HIDDEN = [".*", ".?/**", ".??/**", ".[!c]*/**", ".c[!h]*/**", ".ch[!a]*/**", ".cha[!n]*/**"]
_NAMES = """
    AGENT*.md CLAUDE*.md GEMINI*.md copilot-instructions.md mcp.json
    *-pipelines.y*ml appveyor.y*ml lefthook.y*ml codecov.y*ml dependabot.y*ml renovate.json*
    Jenkinsfile CODEOWNERS
    conftest.py pytest.ini pytest.toml tox.ini tox.toml noxfile.py sitecustomize.py usercustomize.py
    jest.*.* vitest.*.* ava.*.* playwright.*.* cypress.*.* karma.*.* mocha.opts setupTests.*
    phpunit.xml* nextest.toml runtest* run[-_]test*
    pyproject.toml setup.py setup.cfg MANIFEST.in ruff.toml mypy.ini pylintrc pyrightconfig.json
    package.json pnpm-*.yaml biome.json* [jt]sconfig*.json deno.json* vite.config.* webpack.config.*
    rollup.config.* babel.config.* eslint.config.* next.config.* tsup.config.*
    Cargo.toml build.rs rust-toolchain* GNUmakefile [Mm]akefile *.mk [Jj]ustfile Taskfile.y*ml
    Rakefile CMakeLists.txt meson.build configure.ac BUILD *.bazel flake.nix pom.xml *.gradle*
    *.csproj *.gemspec mix.exs Dockerfile* Containerfile* *compose*.y*ml
    *requirements*.txt requirements*.in constraints*.txt constraints*.in requirements/*.txt
    requirements/*.in Pipfile environment.y*ml pylock.toml *.lock *.lockb package-lock.json
    npm-shrinkwrap.json go.mod go.sum go.work Gemfile composer.json
"""
SENSITIVE = [f"**/{name}" for name in (*_HIDDEN, *_NAMES.split())]


def beyond_sensitive(patterns: list[str]) -> list[str] | None:
    """Return the patterns less all of `SENSITIVE`, or None if they lack some of those."""
    sensitive = set(SENSITIVE)
    if not sensitive.issubset(patterns):
        return None
    return [pattern for pattern in patterns if pattern not in sensitive]
