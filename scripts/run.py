"""The project's tasks. Each sets up what it needs first. Any Python from 3.9 on can start them.

python3 scripts/run.py demo [OPTIONS]        generate a building and find its windows
python3 scripts/run.py test [PYTEST OPTIONS]
python3 scripts/run.py test-on VERSION [PYTEST OPTIONS]    on another bpy, such as 4.2
python3 scripts/run.py lint                  ruff, mypy and import-linter
python3 scripts/run.py zip [FOLDER]          build the Blender extension
python3 scripts/run.py setup                 make .venv, or check and repair it
"""

import subprocess
import sys

from interpreters import ROOT, find_python

TASKS = ("demo", "test", "test-on", "lint", "zip", "setup")
#: The tasks share code with the add-on, which is written for Blender 4.2's Python.
OLDEST_PYTHON = (3, 11)


def main(arguments: list[str]) -> int:
    """Runs the task that the first argument names, and returns its exit status."""
    if not arguments or arguments[0] not in TASKS or arguments == ["test-on"]:
        print(__doc__, file=sys.stderr)
        return 2
    if sys.version_info < OLDEST_PYTHON:
        return subprocess.run([find_python("3.11"), __file__, *arguments]).returncode
    # This lets the other scripts import `core`, which is not installed yet.
    sys.path.append(str(ROOT))
    from tasks import run_task

    return run_task(arguments[0], arguments[1:])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
