"""The project's tasks. Each sets up what it needs first.

python3 scripts/run.py demo [OPTIONS]        generate a building and find its windows
python3 scripts/run.py test [PYTEST OPTIONS]
python3 scripts/run.py test-on VERSION [PYTEST OPTIONS]    on another bpy, such as 4.2
python3 scripts/run.py lint                  ruff, mypy and import-linter
python3 scripts/run.py zip [FOLDER]          build the Blender extension
python3 scripts/run.py setup                 only make .venv
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from build_extension import build_extension
from set_up import ROOT, set_up


def lint(programs: Path) -> int:
    # The checkers take a package's name from its folder, and a clone's folder can have any name.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "windowsmith").symlink_to(ROOT, target_is_directory=True)
        settings = ROOT / "pyproject.toml"
        mypy: list[str | Path] = [programs / "mypy", "--config-file", settings, "--cache-dir", ROOT / ".mypy_cache"]
        checks: list[tuple[list[str | Path], str | Path]] = [
            ([programs / "ruff", "check"], ROOT),
            ([programs / "ruff", "format", "--check"], ROOT),
            ([*mypy, "--exclude", "/scripts/", "windowsmith"], folder),
            ([*mypy, "--explicit-package-bases", "."], ROOT / "scripts"),
            ([programs / "lint-imports", "--no-cache", "--no-logo", settings], folder),
        ]
        return max(subprocess.run(command, cwd=where).returncode for command, where in checks)


def main(task: str = "", *options: str) -> int:
    if task == "zip":
        print(build_extension(Path(*options[:1]) if options else ROOT / "dist"))
        return 0
    if task == "test-on" and options:
        programs = set_up(ROOT / f".venv-bpy{options[0]}", f"bpy=={options[0]}.*")
        return subprocess.run([programs / "pytest", *options[1:]], cwd=ROOT).returncode
    if task not in ("demo", "test", "lint", "setup"):
        print(__doc__, file=sys.stderr)
        return 2
    programs = set_up(ROOT / ".venv")
    if task == "demo":
        return subprocess.run([programs / "windowsmith", "demo", *options]).returncode
    if task == "test":
        return subprocess.run([programs / "pytest", *options], cwd=ROOT).returncode
    return lint(programs) if task == "lint" else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
