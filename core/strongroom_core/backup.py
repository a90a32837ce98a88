"""A user's own data as one file: app.db and their settings. The corpus can be rebuilt."""

import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from strongroom_core.errors import RefusedError, StorageError, StrongroomError
from strongroom_core.paths import Paths
from strongroom_core.storage.database import DamagedDatabaseError, Database
from strongroom_core.storage.files import replacing

# Tells a backup from any other ZIP file.
MARK = b"Strongroom backup"
LARGEST_CONTENT = 20 * 10**9


def write_backup(paths: Paths, app_db: Database, file: Path) -> None:
    if file.exists() and not _is_backup(file):
        raise RefusedError(f"{file} exists and is not a backup. Choose another name.")
    _require_sound(app_db)
    with _scratch(paths) as folder, replacing(file) as draft:
        with closing(Database(folder / "app.db")) as copy:
            copy.load(app_db)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.comment = MARK
            for part in filter(Path.exists, (copy.path, paths.settings_file)):
                archive.write(part, part.name)


def restore_backup(paths: Paths, app_db: Database, file: Path) -> Path:
    """Checks the backup before anything changes. Returns the folder that keeps what was there."""
    with _scratch(paths) as folder, closing(Database(folder / "app.db")) as restored:
        _unpack(file, folder)
        try:
            _require_sound(restored)
        except StorageError as error:
            raise StrongroomError(
                f"{file} is damaged, or from a newer version of Strongroom. Nothing was changed."
            ) from error
        kept = _keep_present_data(paths, app_db)
        app_db.load(restored)
        settings = folder / paths.settings_file.name
        settings.touch(0o600)
        settings.replace(paths.settings_file)
    app_db.erase_deleted()
    return kept


def _is_backup(file: Path) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return archive.comment == MARK and "app.db" in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False


def _unpack(file: Path, folder: Path) -> None:
    if not file.is_file():
        raise StrongroomError(f"There is no file {file}.")
    if not _is_backup(file):
        raise StrongroomError(f"{file} is not a Strongroom backup, or is cut off.")
    try:
        with zipfile.ZipFile(file) as archive:
            parts = [p for p in archive.infolist() if p.filename in ("app.db", "settings.toml")]
            if sum(part.file_size for part in parts) > LARGEST_CONTENT:
                raise RefusedError(f"{file} holds more than {LARGEST_CONTENT // 10**9} GB.")
            archive.extractall(folder, parts)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise StrongroomError(f"{file} is damaged. Nothing was changed.") from error


def _require_sound(database: Database) -> None:
    if database.value("PRAGMA quick_check") != "ok":
        raise DamagedDatabaseError(database.path)


def _keep_present_data(paths: Paths, app_db: Database) -> Path:
    kept = Path(mkdtemp(prefix=f"before-restore-{datetime.now():%Y-%m-%d}-", dir=paths.home))
    try:
        write_backup(paths, app_db, kept / "strongroom.backup")
    except DamagedDatabaseError:
        app_db.close()
        for file in [*paths.home.glob("app.db*"), *paths.home.glob(paths.settings_file.name)]:
            shutil.copy(file, kept)
        app_db.empty()
    return kept


@contextmanager
def _scratch(paths: Paths) -> Iterator[Path]:
    """Inside the home, so that conversations never reach the system's temporary folder."""
    try:
        paths.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".backup-", dir=paths.home) as folder:
            yield Path(folder)
    except OSError as error:
        raise StorageError(f"Cannot write to {paths.home}: {error.strerror}.") from error
