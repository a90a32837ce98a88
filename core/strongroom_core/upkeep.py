"""Looks after a home as a whole: cleans it up, backs it up, mends it, and renames a source in it.

Each of these spans several parts of the runtime, and builds only those that it needs.
"""

from contextlib import suppress
from pathlib import Path

from strongroom_core.base.errors import BusyError, RefusedError, StorageError
from strongroom_core.runtime import Runtime


def apply_site_policy(runtime: Runtime) -> list[str]:
    """Brings this home in line with the policy before a command runs. Returns what is wrong."""
    config = runtime.config
    troubles = [runtime.managed.pull_if_due() if config.managed else None]
    try:
        clean_up(runtime)
    except (StorageError, BusyError) as error:
        # The command may be the one that mends it.
        troubles.append(str(error) if config.current.sessions.retention_days else None)
    return list(filter(None, [*troubles, config.problem]))


def clean_up(runtime: Runtime) -> None:
    """Erases what must not stay: scratch copies, missed secrets, and what has expired."""
    from strongroom_core.base.backup.copies import delete_leftovers

    if not runtime.paths.app_db.exists():
        return
    runtime.guard_home()
    delete_leftovers(runtime.paths)
    if runtime.app_db.value("SELECT 1 FROM pending_redactions"):
        runtime.sessions.redact_pending()
    if runtime.config.current.sessions.retention_days:
        runtime.sessions.expire()
    if not runtime.config.is_on_hold:
        runtime.copies.expire_upgrade_copies()


def back_up(runtime: Runtime, file: Path) -> None:
    from strongroom_core.base.backup.backups import write_backup

    if not runtime.config.current.sessions.history:
        raise RefusedError(
            "A backup holds stored conversations, and reading those is turned off "
            "(sessions.history)."
        )
    write_backup(runtime.paths, runtime.app_db, file)
    # A full or read-only home is when a backup is needed most.
    with suppress(StorageError):
        runtime.audit.record("decision", "backup", {"file": str(file.absolute())})


def restore(runtime: Runtime, file: Path) -> Path:
    """Restores a backup. Returns the folder that keeps what was there before."""
    from strongroom_core.base.backup.backups import restore_backup

    kept = restore_backup(runtime.paths, runtime.app_db, file, runtime.config.is_on_hold)
    runtime.audit.record("decision", "backup restored", {"file": str(file.absolute())})
    runtime.sessions.redact_pending()
    return kept


def salvage(runtime: Runtime, surface: str = "") -> tuple[Path, list[str]]:
    """Returns the folder that keeps the damaged app.db, and the tables that lost rows."""
    from strongroom_core.base.backup import backups

    kept, incomplete = backups.salvage(runtime.paths, runtime.app_db)
    runtime.audit.record("decision", "salvaged", {"incomplete": incomplete}, surface=surface)
    return kept, incomplete


def rename_source(runtime: Runtime, name: str, new_name: str) -> str:
    """Renames a source, also in all that is limited to it. Returns the new name."""

    def rename_uses(old: str, new: str) -> None:
        runtime.sessions.rename_source(old, new)
        runtime.flows.rename_source(old, new)
        runtime.watches.rename_source(old, new)
        runtime.workspace.cases.rename_source(old, new)

    return runtime.library.rename(name, new_name, rename_uses).name
