"""The errors that cmcore raises on purpose, and the log that carries its notes."""

import difflib
import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

log = logging.getLogger("cmcore")
# Set while a command runs, to the flags that are not simply their keyword with dashes.
FLAGS: ContextVar[Mapping[str, str] | None] = ContextVar("flags", default=None)
_MOST_SHOWN = 40


class InputError(ValueError):
    """A file, frame, spec or option cannot be used. The message says where, why and what to do."""


class RenderError(RuntimeError):
    """A report cannot be made on this machine as it is set up."""


class ClusterError(RuntimeError):
    """A Dask cluster was lost during a run."""


class Faults:
    """Gathers the faults of some input, so that they all come in one message."""

    def __init__(self) -> None:
        self.messages: list[str] = []

    def add(self, message: str) -> None:
        self.messages.append(message)

    @contextmanager
    def gathered(self) -> Iterator[None]:
        """Keeps an `InputError` for later, and carries on after the block."""
        try:
            yield
        except InputError as error:
            self.add(str(error))

    def error(self) -> InputError:
        messages = list(dict.fromkeys(self.messages))
        more = [f"…and {len(messages) - _MOST_SHOWN} more."] if len(messages) > _MOST_SHOWN else []
        return InputError("\n".join(messages[:_MOST_SHOWN] + more))

    def raise_any(self) -> None:
        if self.messages:
            raise self.error()


def option(keyword: str, value: str | int | Mapping[str, str] | None = None) -> str:
    """An option as this caller would type it: a flag on the command line, and otherwise a keyword."""
    flags = FLAGS.get()
    if flags is None:
        return keyword if value is None else f"{keyword}={value!r}"
    flag = flags.get(keyword, "--" + keyword.replace("_", "-"))
    if value is None:
        return flag
    typed = " ".join(f"{name}={own}" for name, own in value.items()) if isinstance(value, Mapping) else str(value)
    return f'{flag} "{typed}"' if re.search(r"[\s{<]", typed) else f"{flag} {typed}"


def counted(number: float, noun: str) -> str:
    """A number of things, as in "1 patient" and "1,200 trials"."""
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def quoted(value: object) -> str:
    """A user's value for a message: short, on one line, and harmless to a terminal."""
    text = str(value)
    text = text if len(text) <= 60 else text[:57] + "…"
    return '"' + "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text) + '"'


def listed(values: Iterable[object], most: int = 12) -> str:
    """Some values for a message."""
    texts = [quoted(value)[1:-1] for value in values]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most} more" if len(texts) > most else "")


def choices(given: object, allowed: Iterable[str]) -> str:
    """The end of a message about a wrong name: the nearest right one, and the rest."""
    names = list(allowed)
    nearest = difflib.get_close_matches(str(given)[:100], names, n=1, cutoff=0.5)
    return (f'Did you mean "{nearest[0]}"? ' if nearest else "") + f"The choices are: {listed(names, 40)}."
