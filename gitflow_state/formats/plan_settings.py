"""The Plan's fields that Markdown gives as `Label: value`.

The reader and the writer both follow this table.
"""

from typing import Literal, NamedTuple


class Setting(NamedTuple):
    """`form` is how the value is read: as a text, as one lower-case word, or as a list of paths."""

    key: str
    label: str
    form: Literal["text", "word", "paths"]

    @property
    def pattern(self) -> str:
        """Matches the label as people spell it: in lower case, run together, or in the singular."""
        words = self.label.lower().replace(" ", " ?")
        return f"{words}?" if self.form == "paths" else words


SETTINGS = (
    Setting("knowledgeImpact", "Knowledge impact", "word"),
    Setting("knowledgeImpactReason", "Knowledge impact reason", "text"),
    Setting("graphUse", "Graph use", "word"),
    Setting("knowledgeTargets", "Knowledge targets", "paths"),
    Setting("repairPaths", "Repair paths", "paths"),
    Setting("tokenBudget", "Token budget", "word"),
)
