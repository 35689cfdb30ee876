"""Keeps pydantic from looking for plugins, which would see every record and take a tenth of a
write.

PYDANTIC_DISABLE_PLUGINS would still import `importlib.metadata`, and would reach the user's checks.
So a stand-in takes the place of pydantic's private loader. If a later pydantic moves the loader,
the stand-in is never used; if it wants more of it, it gets the real one. Either way only time is
lost.
"""

import sys
from importlib import import_module
from types import ModuleType

_LOADER = "pydantic.plugin._loader"


class _StandIn(ModuleType):
    def get_plugins(self, *arguments: object, **options: object) -> tuple[()]:
        return ()

    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):  # the import system asks for these
            raise AttributeError(name)
        if sys.modules.get(_LOADER) is self:
            del sys.modules[_LOADER]
        return getattr(import_module(_LOADER), name)


def install() -> None:
    sys.modules.setdefault(_LOADER, _StandIn(_LOADER))
