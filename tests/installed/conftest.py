"""Checks of built programs and installers. `installer/check` names these files and runs them."""

collect_ignore_glob = ["test_*.py"]
