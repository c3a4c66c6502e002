"""Load the readers, channels and judges that other packages install as entry points."""

from importlib.metadata import EntryPoint, EntryPoints
from typing import Any

from sieve.records.errors import InputError, SieveError, UnavailableError


def find_plug_in(kind: str, name: str, installed: EntryPoints, *built_in: str) -> EntryPoint:
    """Find the plug-in called `NAME` or `NAME:OPTIONS`. The error lists the choices."""
    family = name.partition(":")[0]
    if family not in installed.names:
        known = ", ".join([*built_in, *sorted(installed.names)])
        raise InputError(f"No {kind} is called {name!r}.", hint=f"Choose from: {known}.")
    return installed[family]


def load_plug_in(kind: str, entry: EntryPoint, *arguments: object) -> Any:
    """Import a plug-in, call it with the arguments, and return what it makes."""
    try:
        return entry.load()(*arguments)
    except SieveError:
        raise
    except Exception as error:
        raise UnavailableError(
            f"The plug-in {kind} {entry.name!r} cannot be loaded from {entry.value}: {error}",
            hint="Update or uninstall the package that provides it.",
        ) from error
