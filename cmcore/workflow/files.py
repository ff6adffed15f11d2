"""Writes files whole or not at all, under names that are safe on every system, and never over an input."""

import contextlib
import hashlib
import os
import re
import secrets
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from cmcore.errors import InputError

_RESERVED = re.compile(r"(con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³])(\..*)?|index|cohort", re.IGNORECASE)
_PARTIAL = ".cmcore-partial"


class Folder:
    """An output folder."""

    def __init__(self, path: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]] = ()) -> None:
        self.path = Path(path)
        self._inputs = {_identity(Path(file)) for file in inputs} - {None}
        try:
            self.path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{self.path}: cannot be used as the output folder ({error.strerror}).") from None

    def check(self, names: Iterable[str]) -> None:
        for name in names:
            if _identity(self.path / name) in self._inputs:
                raise InputError(
                    f"{self.path / name} is an input, and would be overwritten. Choose another folder with -o."
                )

    @contextlib.contextmanager
    def staged(self, names: Iterable[str]) -> Iterator[dict[str, Path]]:
        """Hidden files to write to. They take their real names together, once all are complete."""
        staging = {name: self.path / f".{secrets.token_hex(8)}{_PARTIAL}" for name in names}
        self.check(staging)
        try:
            yield staging
            for path in staging.values():
                with path.open("rb+") as file:
                    os.fsync(file.fileno())
            for name, path in staging.items():
                (self.path / name).parent.mkdir(exist_ok=True)
                path.replace(self.path / name)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.path / next(iter(staging)))) from None
        finally:
            for path in staging.values():
                path.unlink(missing_ok=True)

    def write(self, files: Mapping[str, bytes]) -> None:
        with self.staged(files) as staging:
            for name, data in files.items():
                staging[name].write_bytes(data)

    def set_aside(self, names: Iterable[str]) -> None:
        """Renames older files, so that they are kept but cannot pass for new ones."""
        for name in names:
            path = self.path / name
            if path.is_file() and _identity(path) not in self._inputs:
                taken = (path.with_name(f"{path.name}.outdated{number or ''}") for number in range(10**6))
                path.rename(next(other for other in taken if not other.exists()))

    def stems(self, wanted: Mapping[str, str]) -> dict[str, str]:
        """A file stem for each patient, given its ending (a date, or nothing).

        A plain id keeps its spelling. Any other gets a digest of the id, as does one that differs
        only in case from an earlier patient or file, since most systems would take them for one.
        """
        existing = {path.stem for path in self.path.iterdir() if path.suffix in (".pdf", ".html")}
        taken = {_folded(stem): stem for stem in existing}
        stems = {}
        for patient, ending in wanted.items():
            cleaned = re.sub(r"[^\w .+-]", "_", patient)[:40].strip(" .")
            plain = (
                cleaned == patient and not _RESERVED.fullmatch(patient) and not re.search(r"_\d{4}-\d\d-\d\d$", patient)
            )
            marked = f"{cleaned.replace('.', '_')}~{hashlib.sha256(patient.encode()).hexdigest()[:8]}{ending}"
            stem = patient + ending
            free = (
                plain and marked not in existing and (stem in existing or taken.setdefault(_folded(stem), stem) == stem)
            )
            stems[patient] = stem if free else marked
        return stems


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKD", name).casefold()


def _identity(path: Path) -> tuple[int, int] | None:
    """What stays the same under links and other spellings of a path."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
