"""Splits a shell script into simple commands, well enough to tell a command from text that mentions one.

`shlex` cannot: it reads a here-document as commands, and does not look inside `"$(…)"`. Nothing is expanded.
"""

from __future__ import annotations

import re

_TOKEN = re.compile(
    r"""(?P<space>[ \t\r]+|\\\n)
    |(?P<here><<-?[ \t]*(?P<quote>['"\\]?)(?P<end>[\w.-]+)['"]?)
    |(?P<redirect>\d*(?:&?>[>|&]?|<+))
    |(?P<open>\$?\(|`)
    |(?P<operator>\|\||&&|[;&|)\n])
    |\$?'(?P<single>[^']*)'?
    |(?P<double>")
    |\\(?P<escaped>.?)
    |(?P<plain>[^ \t\r\n\\'"`;&|()<>$]+|\$)""",
    re.VERBOSE | re.DOTALL,
)
_IN_QUOTES = re.compile(r'(?P<open>\$\(|`)|(?P<close>")|\\(?P<escaped>["$`\\])|(?P<plain>[^"$`\\]+|.)', re.DOTALL)


class Command:
    """`inputs` is the text that it is handed: here-documents, and the words of the command piped into it."""

    def __init__(self, piped: Command | None = None) -> None:
        self.words: list[str] = []
        self.written: list[str] = []
        self.inputs: list[str] = [" ".join(piped.words[1:]), *piped.inputs[-2:]] if piped else []


class _Reader:
    def __init__(self, script: str) -> None:
        self.script, self.at = script, 0
        self.commands: list[Command] = []

    def read(self, closer: str = "") -> None:
        command, word, redirect = Command(), list[str](), ""
        documents: list[tuple[Command, str]] = []
        while True:
            token = _TOKEN.match(self.script, self.at)
            kind = token.lastgroup if token else None
            if token:
                self.at = token.end()
                if kind == "plain" and not word and token[0].startswith("#"):
                    self.at = self._line_end(token.start())
                    continue
                if kind in ("plain", "single", "escaped", "double"):
                    word.append(self._quoted() if kind == "double" else token[kind])
                    continue
                if kind == "open" and token[0] != closer:
                    word.append(self._nested(token[0]))
                    continue
            if word:
                place = command.written if ">" in redirect else command.inputs if redirect else command.words
                place.append("".join(word))
                word, redirect = [], ""
            if token and kind == "here":
                documents.append((command, token["end"]))
            elif token and kind == "redirect":
                redirect = token[0]
            elif kind != "space":
                self.commands.append(command)
                if token is None or token[0] == closer:
                    return
                while token[0] == "\n" and documents:
                    reader, end = documents.pop(0)
                    reader.inputs.append(self._document(end))
                command = Command(command if token[0] == "|" else None)

    def _line_end(self, start: int) -> int:
        return end if (end := self.script.find("\n", start)) >= 0 else len(self.script)

    def _document(self, end: str) -> str:
        start = self.at
        while self.at < len(self.script):
            line, self.at = self.at, self._line_end(self.at) + 1
            if self.script[line : self.at].strip() == end:
                return self.script[start:line]
        return self.script[start:]

    def _nested(self, opener: str) -> str:
        """Reads the commands of a substitution or a subshell, and returns the start of its text."""
        start = self.at
        self.read("`" if opener == "`" else ")")
        return opener + self.script[start : min(self.at, start + 200)]

    def _quoted(self) -> str:
        parts = []
        while token := _IN_QUOTES.match(self.script, self.at):
            self.at = token.end()
            if token["close"]:
                break
            parts.append(self._nested(token[0]) if token["open"] else token["escaped"] or token[0])
        return "".join(parts)


def commands(script: str) -> list[Command]:
    reader = _Reader(script)
    reader.read()
    return reader.commands
