"""The errors that cmcore raises on purpose, and the log that carries its notes."""

import difflib
import logging
from collections.abc import Iterable

log = logging.getLogger("cmcore")
_MOST_SHOWN = 40


class InputError(ValueError):
    """A file, frame, spec or option cannot be used. The message says where, why and what to do."""


class RenderError(RuntimeError):
    """A report cannot be made on this machine as it is set up."""


class Faults:
    """Gathers the faults of some input, so that they all come in one message."""

    def __init__(self) -> None:
        self.messages: list[str] = []

    def add(self, message: str) -> None:
        self.messages.append(message)

    def raise_any(self) -> None:
        messages = list(dict.fromkeys(self.messages))
        if messages:
            more = [f"…and {len(messages) - _MOST_SHOWN} more."] if len(messages) > _MOST_SHOWN else []
            raise InputError("\n".join(messages[:_MOST_SHOWN] + more))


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
