"""The command line. It wires the other packages together and holds no logic.

Command modules import what they need inside each command, so that `--help` and `check` start fast.
"""
