"""Getting started and leaving: a browser that is set up, the schedule, the doctor and uninstalling."""
