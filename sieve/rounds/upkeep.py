"""Looking after a household's records: backups, restores, and erasing a round's text."""

import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path

from sieve.household.household import KEY_FILE, LEDGER_FILE, Household
from sieve.household.idle import WATCH_FOLDER
from sieve.ledger.store import Ledger
from sieve.memory.redact import redact
from sieve.records.entries import Abandoned, Restored
from sieve.records.errors import InputError, OrderError, VerificationError
from sieve.records.sealed import Envelope
from sieve.records.wire import Rewind, RoundCall
from sieve.rounds.replay import forget
from sieve.rounds.round import Round, open_rounds
from sieve.rounds.staged_copy import STAGED_FOLDER, erase_copy
from sieve.rounds.state import Stage
from sieve.system.files import private_folder, replacing

_LEFT_OUT = {"locks", "trials", STAGED_FOLDER, WATCH_FOLDER}
"""The copies of trials and staged rounds are not redacted, and the ledger has what came of them."""


def back_up(household: Household, archive: Path) -> None:
    """Write the key, settings, beings and a consistent copy of the ledger to a new ZIP file."""
    if archive.exists():
        raise InputError(f"{archive} exists already.", hint="Name a new file for the backup.")
    files = [path for path in sorted(household.home.rglob("*")) if _is_kept(path, household.home)]
    with replacing(archive) as partial, tempfile.TemporaryDirectory(dir=archive.parent) as scratch:
        ledger = Path(scratch, LEDGER_FILE)
        household.ledger.backup(ledger)
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as backup:
            backup.write(ledger, LEDGER_FILE)
            for path in files:
                backup.write(path, path.relative_to(household.home))


def restore(archive: Path, home: Path) -> None:
    """Make a household in an empty folder from a backup, whose ledger must verify."""
    if home.exists() and any(home.iterdir()):
        raise InputError(
            f"{home} is not empty, and a restore overwrites nothing.",
            hint="Move it aside, or point SIEVE_HOME at a new folder.",
        )
    home.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=home.parent) as scratch:
        draft = private_folder(Path(scratch, "household"))
        _unpack(archive, draft)
        ledger = (draft / LEDGER_FILE).replace(Path(scratch, LEDGER_FILE))
        with Household(draft) as household:
            with Ledger(ledger, household.identity) as saved:
                has_entries = saved.head().seq > 0
            # A ledger on PostgreSQL may have outlived the folder; it is then the newer one.
            if has_entries and not household.ledger.head().seq:
                household.ledger.restore(ledger)
        if home.exists():
            home.rmdir()
        draft.replace(home)


def accept_loss(household: Household) -> bool:
    """Declare that entries which the adjudicator has seen are gone; return whether any are."""
    adjudicator = household.connect()
    lost = adjudicator.standing().head
    if not household.missing_tail(lost):
        return False
    household.record(Restored(lost=lost))
    call = Rewind(adjudicator=adjudicator.key, head=adjudicator.head(), lost=lost)
    adjudicator.post("/v1/rewind", call, Envelope)
    for audited in open_rounds(household):
        if audited.state.stage < Stage.HANDED_OVER:
            audited.end(Abandoned(reason="The household was restored from an older backup."))
    return True


def erase(audited: Round, reason: str) -> None:
    """Destroy the round's blobs here, then at its adjudicator. Doing it again is harmless."""
    household, records = audited.household, audited.records
    if records.state.is_open:
        raise OrderError(
            f"Round {audited.id} is still open, and needs its text.",
            hint=f"Run `sieve close {audited.being}` or `sieve abandon {audited.id}` first.",
        )
    digests = records.state.text_digests
    household.ledger.erase(digests, round=audited.id, being=audited.being, reason=redact(reason)[0])
    erase_copy(audited)
    household.log_of(audited.being).unlink(missing_ok=True)
    forget(household, audited.being)
    audited.refresh()

    audited.countersign_end()
    adjudicator, plan = household.adjudicator, records.plan
    if adjudicator.key == plan.adjudicator:
        call = RoundCall(
            adjudicator=adjudicator.key,
            head=adjudicator.head(),
            being=plan.being,
            number=plan.number,
        )
        adjudicator.post("/v1/forget", call, Envelope)


def _is_kept(path: Path, home: Path) -> bool:
    top = path.relative_to(home).parts[0]
    left_out = top in _LEFT_OUT or top.startswith(LEDGER_FILE) or path.suffix == ".log"
    return path.is_file() and not left_out


def _unpack(archive: Path, folder: Path) -> None:
    hint = "A backup is the file that `sieve backup FILE` writes; try another copy."
    try:
        with zipfile.ZipFile(archive) as backup:
            if not {KEY_FILE, LEDGER_FILE} <= set(backup.namelist()):
                raise InputError(f"{archive} is not a backup of a household.", hint=hint)
            if sum(each.file_size for each in backup.infolist()) > shutil.disk_usage(folder).free:
                raise InputError(f"There is no room to unpack {archive} in {folder.parent.parent}.")
            backup.extractall(folder)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise VerificationError(
            f"{archive} is damaged, or is no ZIP file: {error}.", hint=hint
        ) from error
    for path in folder.rglob("*"):
        path.chmod(0o700 if path.is_dir() else 0o600)
