"""What the user chose for the bar: collapsed or not, and where it is off."""

from typing import NamedTuple

from storage.database import Database
from storage.home import Home

BAR_CHOICES = Database(
    "bar.db",
    [
        """
        CREATE TABLE choices (is_collapsed INTEGER NOT NULL, is_off INTEGER NOT NULL);
        INSERT INTO choices VALUES (0, 0);
        CREATE TABLE off_sites (site TEXT PRIMARY KEY)
        """
    ],
)


class BarChoices(NamedTuple):
    is_collapsed: bool = False
    is_off: bool = False
    """On every site."""
    off_sites: frozenset[str] = frozenset()


def read_choices(home: Home) -> BarChoices:
    if not BAR_CHOICES.path(home).exists():
        return BarChoices()
    with BAR_CHOICES.open(home) as db:
        is_collapsed, is_off = db.execute("SELECT is_collapsed, is_off FROM choices").fetchone()
        sites = frozenset(site for (site,) in db.execute("SELECT site FROM off_sites"))
    return BarChoices(bool(is_collapsed), bool(is_off), sites)


def save_choices(home: Home, choices: BarChoices) -> None:
    with BAR_CHOICES.open(home) as db:
        db.execute("UPDATE choices SET is_collapsed = ?, is_off = ?", (choices.is_collapsed, choices.is_off))
        db.execute("DELETE FROM off_sites")
        db.executemany("INSERT INTO off_sites VALUES (?)", [(site,) for site in choices.off_sites])
