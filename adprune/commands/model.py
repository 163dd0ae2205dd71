"""`adprune model` and `adprune evaluate`."""

from adprune.app import configured, group, say

model_app = group("model", "List the model's versions, draw a site's tree, or roll back.")


@model_app.command()
def retrain() -> None:
    """Rebuild the model from the stored labels."""
    from training_jobs.retrain import retrain

    report = retrain(*configured())
    say(f"Model version {report.version}, from {report.labels:,} labels.")
