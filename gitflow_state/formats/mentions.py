"""The texts, paths and commands that a piece of Markdown names."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from urllib.parse import unquote

from gitflow_state.formats.outline import TAG, Block, prose, walk
from gitflow_state.formats.source import parse_json, strings

SPAN = re.compile(r"(?<!`)(`{1,8}+)(?!`)(.+?)(?<!`)\1(?!`)")
NOTHING = re.compile(r"(?i)[(_*]?(?:none|nothing|n/a|tbd|[-–—]|)\.?[)_*]?")
_BOX = re.compile(r"\[.?\]\s+(?:#\d+\s+)?")
_PATH = re.compile(r"[\w.*@\[$+(][\w.*?@\[\]()$+/-]{0,255}")
_WORD = r"[^\s`\"'“”‘’,;:<>|=—]"
_MAYBE_PATH = re.compile(
    rf"(?<!{_WORD})(?=[\w*(\[\])@$+-]*+(?:/|\.[\w/])|Dockerfile|Makefile|LICENSE){_WORD}++"
)
_LINK = re.compile(r"(?<![^\s,;(])\[([^\]]{1,300}+)\]\(([^()\s]*+(?:\([^()]*+\)[^()\s]*+)*+)\)")
_BOLD_START = re.compile(r"^\*\*([`\[][^*]++|[\w.-]++[/.][\w./-]++)\*\*")
_LINES = re.compile(r"(?<=\w):~?L?\d[\d,~ L–+-]*+$")  # as in `src/a.py:12-40`
_DESCRIBES = re.compile(r"\s(?:passes|succe\w+|should|shows|returns|exists|compiles|must|is|are)\b")
_BOLD = re.compile(r"\*\*([^/*].{0,255}[^/*])\*\*\.?")
_EXTENSIONS = (
    "astro bash c cc cfg cjs cmake conf cpp cs csproj css csv dart env erl ex exs go gradle graphql"
    " h hpp hs html ini ipynb java js json jsonl jsx kt kts lock lua md mdx mjs mod php plist"
    " prisma properties proto ps1 py pyi rb rs rst scala scss sh sql svelte svg swift tf toml ts"
    " tsx txt vue xaml xml yaml yml zig"
)
_FILE = re.compile(
    rf"[\w*\[][\w.*\[\]-]*\.(?:{_EXTENSIONS.replace(' ', '|')})|Dockerfile|Makefile|LICENSE"
    r"|\.(?:[a-z]+(?:ignore|rc|config)|env(?:\.\w+)?|gitattributes)"
)
_NOT_A_FILE = re.compile(
    r"(?i)(?:.*/)?(?:node|next|nuxt|vue|react|express|three|chart|d3|nest|angular|pdf)\.js|process\.env"
    r"|[\w-]+\.(?:com|org|net|io|dev|in)/.*|\.[a-z]{1,4}/\.[a-z./]+"
)
_USUAL_FOLDERS = (
    "src/",
    "tests/",
    "test/",
    "docs/",
    "lib/",
    "packages/",
    "scripts/",
    "internal/",
    "cmd/",
    ".github/",
)
_NOT_A_GATE = re.compile(
    r"(?i)(?!.*\b(?:non?|not|none)\b)(?:.*\((?:informational|manual|optional)(?: only)?\)\W*"
    r"|(?:\w+ )?(?:informational|manual|optional)(?:ly)?"
    r"(?:\W++(?:and|or|only|checks?|commands?|verif\w+|test\w*|steps?|smoke|qa|validation|review))*+\W*)"
    r"|(?:expect(?:ed)?|examples?|notes?|evidence|outputs?|results?|\W)++"
)
_MAYBE_NOT_A_GATE = re.compile(r"(?i)manual|optional|expect|evidence|output|example|\bnotes?\b")
_MUST_PASS = re.compile(
    r"(?i)(?:(?:all|these|are|is|expected|to|must|should)\s++)++(?:pass|succeed|be green)\W*"
)
_PROGRAM = re.compile(r"[a-z./][\w./-]*+ \S.*|pytest|make|tox|nox|mypy|tsc|rspec|\./\S+")
_RUNNER = re.compile(
    r"(?:cd \w[\w./-]*+ && )?+(?:\w++=\S*+ )*+"
    r"(?:pytest|make|tox|nox|mypy|ruff|tsc|rspec|npm|npx|pnpm|yarn|bunx?|deno|cargo|go|uv|python3?"
    r"|poetry|mvn|gradle|dotnet|bundle|composer|mix|swift|flutter|just|\./[\w./-]++)(?: .*)?"
)
_NEVER_ENDS = re.compile(
    r"(?:npm|pnpm|yarn|bun)(?: run)? (?:dev|start|serve|preview|watch)(?![\w:-])|runserver|uvicorn"
    r"|<\w[\w -]*+>|(?<![\w/])\.\.\.(?!\w)"  # or has a placeholder
)
_BY_HAND = re.compile(
    r"(?<![\w/-])(?:dev|start|serve|preview|watch|open|up|commit|push|deploy)"
    r"(?![\w/.-])|(?:cargo|go|dotnet|flutter) run"
    r"|localhost|127\.0\.0\.1"
)
_SCRIPT = re.compile(
    r"(?m)^(?:(?:cd|pushd|export|set|source|\.) [^&;\n]*+$"
    r"|(?:for|if|while|case) |\w++=\S*+$)|<<-?\s?['\"]?\w"
)


@dataclass
class Unclear:
    """A line that names a path or a command, and could mean either of two things by it."""

    line: int
    subject: str
    one: str
    other: str


def literal(text: str) -> str | None:
    """A value may be written as a JSON string.

    Only one with an escape is taken so; the rest is quotation.
    """
    if text.startswith('"') and "\\" in text:
        try:
            return str(json.loads(text))
        except ValueError:
            pass
    return None


def plain(text: str) -> str:
    return literal(text) or text


def unboxed(text: str) -> str:
    if box := _BOX.match(text):
        return text[box.end() :]
    return text


def span_text(span: re.Match[str]) -> str:
    return span[2].strip()


def paragraph(blocks: list[Block]) -> str:
    """Free text. A block quote holds it verbatim, empty lines included."""
    if blocks and all(block.kind == "text" and block.text.startswith(">") for block in blocks):
        return "\n".join(block.text[1:].removeprefix(" ") for block in blocks).strip()
    return plain(prose(blocks))


def texts(blocks: Iterable[Block]) -> list[str]:
    """One text for each item, table row or sentence on a line of its own."""
    found: list[list[str]] = []
    previous = ""
    for block in blocks:
        if block.kind == "heading" or (block.kind == "text" and block.children):
            found += [[text] for text in texts(block.children)]
        elif block.kind == "row":
            if previous == "row":
                found.append(["; ".join(filter(None, block.cells))])
        elif block.kind == previous == "text" and block.text[0].islower():
            found[-1].append(f" {block.text}")
        else:
            below = (
                ("; " if one.kind == "item" else " ") + unboxed(one.text)
                for one in walk(block.children)
            )
            found.append([plain(unboxed(block.text)), *below])
        previous = "list" if block.children else block.kind
    return [text for parts in found if (text := "".join(parts).strip())]


def looks_like_path(word: str) -> bool:
    """For a word in a sentence, where `and/or`, `Node.js` and `/api/users` are not paths."""
    if (
        not _PATH.fullmatch(word)
        or ".." in word.split("/")
        or "//" in word
        or _NOT_A_FILE.fullmatch(word)
    ):
        return False
    folder, _, name = word.rpartition("/")
    if not folder:
        return bool(_FILE.fullmatch(name))
    if word.startswith(_USUAL_FOLDERS) or not name.strip("*"):
        return any(c.isalpha() for c in folder)
    return bool(
        _FILE.fullmatch(name) or re.fullmatch(r"[\w*-]*\.[a-z]{2,9}", name)
    ) and not _FILE.fullmatch(folder)


def named_paths(text: str) -> list[str]:
    """The paths in running text.

    A bare file name is dropped where the text also gives its folder.
    """
    found = []
    for word in _MAYBE_PATH.findall(text):
        word = word.partition("](")[2] or word
        if bold := _BOLD.fullmatch(word):
            word = bold[1]
        word = word.rstrip(".!?)").lstrip("(").removeprefix("./")
        if (
            word.count("(") == word.count(")")
            and word.count("[") == word.count("]")
            and looks_like_path(word)
        ):
            found.append(word)
    placed = {path.rpartition("/")[2] for path in found if "/" in path}
    return list(dict.fromkeys(path for path in found if path not in placed))


def _typed_path(word: str) -> str:
    """Undo what Markdown formatters and Windows do to a path outside a code span."""
    return re.sub(r"\\([*_])", r"\1", word).replace("\\", "/").strip("\"'“”‘’")


def _bare_path(text: str, at: int) -> re.Match[str] | None:
    """A path without backticks, as a whole item of a list in which others have them."""
    word = re.compile(r"[^\s,;`]++(?=\s*+(?:[,;]|$))").match(text, at)
    if word and looks_like_path(word[0]):
        return word
    return None


def listed_paths(text: str) -> list[str]:
    """The paths of a line that lists them, perhaps with a remark after. Nothing for a sentence."""
    if value := literal(text):
        return [value]
    text = with_spans(text)
    found: list[str] = []
    at = 0
    while span := SPAN.match(text, at) or (_bare_path(text, at) if found else None):
        found.append(_LINES.sub("", span_text(span) if span.re is SPAN else span[0]))
        gap = re.compile(r"\s*+(?:\([^()`]*+\))?[\s,;+&]*+(?:and\s+)?").match(text, span.end())
        at = gap.end() if gap else span.end()
    if found:
        return found
    bare = re.split(r"\s(?:\(|[-–—#]\s)|:\s", text, maxsplit=1)[0]
    parts = [part.strip() for part in re.split(r"[,;]", bare) if part.strip()]
    if len(parts) == 1 and has_spaces_in_name(parts[0]):
        return parts
    words = [word for part in parts for word in part.split()]
    if len(words) == len(parts) or all(re.search(r"[/*]|\.\w", word) for word in words):
        return [_LINES.sub("", _typed_path(word)) for word in words if not NOTHING.fullmatch(word)]
    return []


def has_spaces_in_name(text: str) -> bool:
    return bool(re.fullmatch(r"[^\s/]++/(?:[^\s/]++/)*+[\w-]++(?: [\w-]++){1,3}\.\w++", text))


def with_spans(text: str) -> str:
    """Write each link of a line as a code span, and a path at its start without its bold."""
    if literal(text) or (text.startswith("`") and "](" not in SPAN.sub("", text)):
        return text
    return _LINK.sub(_linked_path, _BOLD_START.sub(r"\1", text))


def _linked_path(link: re.Match[str]) -> str:
    """Return a link's words, or its target where they are only the last name of that."""
    words, target = link[1].strip("`"), unquote(link[2].partition("#")[0])
    if "/" not in words and target.endswith(f"/{words}"):
        return f"`{target.removeprefix('./')}`"
    return f"`{words}`"


def command(text: str) -> list[str]:
    """The commands in the value of a label such as `Check:`."""
    if value := literal(text):
        return [value]
    if text.startswith("`") or re.match(r"(?i)(?:run|execute) `", text):
        found, rest, start = [], text[text.index("`") :], ""
        for span in SPAN.finditer(rest):
            if joiner := re.compile(r"\s*+(&&|\|\|?)\s*+`").match(rest, span.end()):
                start += f"{span_text(span)} {joiner[1]} "
                continue
            found.append(start + span_text(span))
            start = ""
            if not re.compile(r"[\s,;]*+(?:(?:and|then)\s+)*+`").match(rest, span.end()):
                break
        if start:
            found.append(start)
        return found
    if NOTHING.fullmatch(text):
        return []
    return [text.removeprefix("$ ")]


def _script(block: Block) -> list[str]:
    if block.marker == "json":
        value = parse_json("\n" * block.line + block.text, "the list of commands")
        entries = value if isinstance(value, list) else [value]
        return strings([one.get("command") if isinstance(one, dict) else one for one in entries])
    lines = [line for line in block.text.replace("\\\n", "").split("\n") if line.strip()]
    if any(line.startswith("$ ") for line in lines):  # a transcript: the other lines are output
        lines = [line[2:] for line in lines if line.startswith("$ ")]
    commands = [line.strip() for line in lines if not line.lstrip().startswith("#")]
    runs_on = any(
        line.count('"') % 2 or line.endswith(("&&", "|", "{", "'\\")) for line in commands
    )
    # each command gets its own shell
    if len(commands) > 1 and (runs_on or _SCRIPT.search("\n".join(commands))):
        return ["\n".join(["set -e", *lines])]
    return commands


def _runners(text: str) -> list[str]:
    return [one for one in map(span_text, SPAN.finditer(text)) if _RUNNER.fullmatch(one)]


def _unclear_command(block: Block, command: str) -> Unclear:
    runs = "it must pass: make it an item of its own"
    does_not = "it is not run: list it under `Manual:`"
    return Unclear(block.line, command, runs, does_not)


def commands(blocks: Iterable[Block], unclear: list[Unclear]) -> tuple[list[str], list[str]]:
    """The commands to run, and the checks that are described in words."""
    found: list[str] = []
    in_words: list[str] = []
    for block in blocks:
        text = unboxed(block.text)
        name, value = replace(block, text=text).label or ("", text)
        if block.kind == "code":
            found += _script(block)
        elif block.marker == TAG and block.kind == "text":
            found += command(value)
        elif block.kind == "row":
            found += [span_text(span) for cell in block.cells if (span := SPAN.fullmatch(cell))][:1]
        elif _NOT_A_GATE.fullmatch(name):
            # what stands there is output, unless it is plainly a command
            if name.lower().startswith("expect"):
                unclear += [
                    _unclear_command(item, one)
                    for item in block.children
                    for one in _runners(item.text)[:1]
                ]
            continue
        elif _MAYBE_NOT_A_GATE.search(name) and not _MUST_PASS.fullmatch(name):
            doubtful = commands([replace(block, text=value, kind="item")], unclear)[0]
            unclear += [_unclear_command(block, one) for one in doubtful[:1]]
            continue
        elif literal(value) or re.match(r"`|(?i:run|execute) `", value):
            found += (given := command(value))
            unclear += [
                _unclear_command(block, one)
                for one in _runners(value)
                if one not in " ".join(given)
            ][:1]
        elif hidden := [
            one for one in map(span_text, SPAN.finditer(text)) if _PROGRAM.fullmatch(one)
        ]:
            unclear.append(_unclear_command(block, hidden[0]))
        elif block.children or not value:
            pass
        elif _is_command(text):
            found += command(text)
        elif block.kind == "item" and not NOTHING.fullmatch(text):
            in_words.append(text)
        children = (
            child
            for child in block.children
            if child.kind != "text" or not value or "`" in child.text
        )
        below = commands(children, unclear)
        found += below[0]
        in_words += below[1]
    return found, in_words


def _is_command(text: str) -> bool:
    return bool(re.match(r"[a-z./$]|[A-Z_]+=", text)) and not re.search(r"\w[.:]$", text)


def is_program(text: str) -> bool:
    """Does a text begin with a code span that is a command, and no path?"""
    span = SPAN.match(text)
    return bool(span and _PROGRAM.fullmatch(span_text(span)) and not has_spaces_in_name(span[2]))


def is_runner(command: str) -> bool:
    """Is this a build or a test? Its exit status then says whether all is well."""
    return bool(_RUNNER.fullmatch(command)) and not _BY_HAND.search(command)


def is_check(command: str) -> bool:
    """Would this command end by itself, and is it one? A plan also tells how to try the work."""
    if _DESCRIBES.search(command) and not any(sign in command for sign in "\"'#"):
        return False
    first_line = command.lstrip("(").partition("\n")[0]
    return not _NEVER_ENDS.search(command) and _is_command(first_line + " ")
