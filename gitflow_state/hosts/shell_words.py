"""Splits a shell script into simple commands, well enough to tell a command from text that mentions
one.

`shlex` cannot: it reads a here-document as commands, and does not look inside `"$(…)"`. Nothing is
expanded.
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
_IN_QUOTES = re.compile(
    r'(?P<open>\$\(|`)|(?P<close>")|\\(?P<escaped>["$`\\])|(?P<plain>[^"$`\\]+|.)', re.DOTALL
)


class Command:
    """One simple command.

    `inputs` is the text that it is handed: here-documents, and what is piped in.
    """

    def __init__(self, piped: Command | None = None) -> None:
        self.words: list[str] = []
        self.written: list[str] = []
        self.inputs: list[str] = []
        if piped:
            self.inputs = [" ".join(piped.words[1:]), *piped.inputs[-2:]]

    def add(self, word: str, redirect: str) -> None:
        if ">" in redirect:
            self.written.append(word)
        elif redirect:
            self.inputs.append(word)
        else:
            self.words.append(word)


class _Reader:
    def __init__(self, script: str) -> None:
        self.script, self.at = script, 0
        self.commands: list[Command] = []

    def read(self, closer: str = "") -> None:
        """Read commands up to `closer`, or to the end of the script."""
        command, redirect = Command(), ""
        documents: list[tuple[Command, str]] = []
        while True:
            word, token = self._word(closer)
            if word is not None:
                command.add(word, redirect)
                redirect = ""
            if token is None or token[0] == closer:
                self.commands.append(command)
                return
            if token.lastgroup == "here":
                documents.append((command, token["end"]))
            elif token.lastgroup == "redirect":
                redirect = token[0]
            elif token.lastgroup != "space":
                self.commands.append(command)
                while token[0] == "\n" and documents:
                    reader, end = documents.pop(0)
                    reader.inputs.append(self._document(end))
                command = Command(command if token[0] == "|" else None)

    def _word(self, closer: str) -> tuple[str | None, re.Match[str] | None]:
        """Read one word if one starts here, and the token that ends it."""
        parts: list[str] = []
        while token := _TOKEN.match(self.script, self.at):
            self.at, kind = token.end(), token.lastgroup
            if kind == "plain" and not parts and token[0].startswith("#"):
                self.at = self._line_end(token.start())
            elif kind in ("plain", "single", "escaped"):
                parts.append(token[kind])
            elif kind == "double":
                parts.append(self._quoted())
            elif kind == "open" and token[0] != closer:
                parts.append(self._nested(token[0]))
            else:
                break
        return "".join(parts) if parts else None, token

    def _line_end(self, start: int) -> int:
        end = self.script.find("\n", start)
        return end if end >= 0 else len(self.script)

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
