"""Where Strongroom keeps its files."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

import platformdirs


def install_folder() -> Path:
    return Path(sys.executable).parent if getattr(sys, "frozen", False) else Path(sys.prefix)


def _policy_file() -> Path:
    if sys.platform == "win32":
        return install_folder() / "policy.toml"
    return Path("/etc/strongroom/policy.toml")


@dataclass(frozen=True)
class Paths:
    home: Path
    policy_file: Path

    @classmethod
    def for_user(cls) -> "Paths":
        # Local, never roaming: a corpus must not be copied around with a Windows profile.
        home = os.environ.get("STRONGROOM_HOME") or platformdirs.user_data_dir(
            "Strongroom" if sys.platform == "win32" else "strongroom", appauthor=False
        )
        return cls(Path(home).absolute(), _policy_file())

    @property
    def corpus_db(self) -> Path:
        return self.home / "corpus.db"

    @property
    def app_db(self) -> Path:
        return self.home / "app.db"

    @property
    def settings_file(self) -> Path:
        return self.home / "settings.toml"

    @property
    def models(self) -> Path:
        return self.home / "models"

    @property
    def added_models(self) -> Path:
        """Where IT puts, for all users, a model that the installers do not hold."""
        return install_folder() / "models"

    @property
    def locks(self) -> Path:
        return self.home / "locks"

    @property
    def logs(self) -> Path:
        return self.home / "logs"
