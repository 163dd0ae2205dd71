"""`import labels` and `export labels`."""

from pathlib import Path
from typing import Annotated

import typer

from adprune.app import JsonFlag, configured, export_app, import_app, note, say, say_json
from adprune.commands.model import show_retraining
from storage.errors import UserError


@import_app.command("labels")
def import_labels(
    file: Annotated[Path, typer.Argument(help="JSON Lines, CSV or HAR, gzipped or not; - is standard input.")],
    json: JsonFlag = False,
) -> None:
    """Load {"url", "page", "type", "label"} rows, or a browser's HAR file, and retrain."""
    from storage.labels import add_labels
    from training_jobs.label_files import read_label_file
    from training_jobs.retrain import retrain

    home, settings = configured()
    count = add_labels(home, read_label_file(file, home, settings))
    if not count:
        raise UserError(f"{file} holds no labels.")
    (note if json else say)(f"Imported {count:,} {'label' if count == 1 else 'labels'}.")
    show_retraining(retrain(home, settings), json, imported=count)


@export_app.command("labels")
def export_labels(
    file: Annotated[Path, typer.Argument(help="CSV if it ends in .csv, gzipped if in .gz.")] = Path("-"),
    json: JsonFlag = False,
) -> None:
    """Write the labels as JSON Lines or CSV, in the form that `import labels` reads."""
    from training_jobs.label_files import write_label_file

    count = write_label_file(file, configured()[0])
    if json and str(file) != "-":
        say_json({"exported": count})
    else:
        note(f"Exported {count:,} {'label' if count == 1 else 'labels'}.")
