"""Where adprune keeps its files."""

import os
from dataclasses import dataclass
from pathlib import Path

from storage.errors import UserError


@dataclass(frozen=True)
class Home:
    data: Path
    config: Path

    @classmethod
    def at(cls, folder: Path) -> "Home":
        folder = folder.expanduser().absolute()
        return cls(folder, folder / "config.toml")

    @classmethod
    def find(cls) -> "Home":
        if folder := os.environ.get("ADPRUNE_HOME"):
            return cls.at(Path(folder))
        import platformdirs

        return cls(
            platformdirs.user_data_path("adprune", appauthor=False),
            platformdirs.user_config_path("adprune", appauthor=False) / "config.toml",
        )

    def folder(self, name: str = "") -> Path:
        """The data folder or one inside it, made on first use and readable by its owner alone."""
        folder = self.data / name
        try:
            self.data.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise UserError(
                f"Cannot write to {folder}: {error.strerror}. Set ADPRUNE_HOME to a folder that you own."
            ) from error
        return folder
