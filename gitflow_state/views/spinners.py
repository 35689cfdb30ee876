"""A spinner for each piece of slow work, with the time that it has taken."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.table import Column

from gitflow_state.values import inert
from gitflow_state.views.page import console

_lock = threading.Lock()
# a terminal has room for one live display, which nested and parallel work share
_shown: list[Progress] = []


def _display() -> Progress:
    label = TextColumn(
        "{task.description}", markup=False, table_column=Column(no_wrap=True, ratio=1)
    )
    return Progress(
        SpinnerColumn("line"),
        TimeElapsedColumn(),
        label,
        console=console(stderr=True),
        transient=True,
        expand=True,
        redirect_stdout=False,
        refresh_per_second=4,
    )


@contextmanager
def spinner(label: str) -> Iterator[None]:
    with _lock:
        if not _shown:
            _shown.append(_display())
            _shown[0].start()
        display = _shown[0]
        task = display.add_task(inert(label))
    try:
        yield
    finally:
        with _lock:
            display.remove_task(task)
            if not display.tasks:
                _shown.pop().stop()
