"""What each of `run.py`'s tasks does."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from core.engine.install.environment import Environment
from core.errors import WindowsmithError, explain

from build_extension import build_extension
from interpreters import ROOT
from set_up import set_up, set_up_test_engine


def _run(program: Path, *arguments: str | Path, folder: Path | None = None, **variables: str) -> int:
    """Runs a program in a folder with more environment variables, and returns its exit status."""
    return subprocess.run([program, *arguments], cwd=folder, env=os.environ | variables).returncode


def _test(environment: Environment, options: list[str]) -> int:
    """Runs pytest. The command's tests use the environment's packages, and the add-on's use the engine's versions."""
    engine = set_up_test_engine(environment)
    return _run(environment.programs / "pytest", *options, folder=ROOT, WINDOWSMITH_TEST_ENGINE=str(engine.python))


def _lint(programs: Path) -> int:
    """Runs every checker, also after one has found something, and returns the worst exit status."""
    settings = ROOT / "pyproject.toml"
    mypy = programs / "mypy"
    mypy_options = ["--config-file", str(settings), "--cache-dir", str(ROOT / ".mypy_cache")]
    # The checkers take a package's name from its folder, and a clone's folder can have any name.
    with tempfile.TemporaryDirectory() as temporary:
        parent = Path(temporary)
        (parent / "windowsmith").symlink_to(ROOT, target_is_directory=True)
        statuses = [
            _run(programs / "ruff", "check", folder=ROOT),
            _run(programs / "ruff", "format", "--check", folder=ROOT),
            _run(mypy, *mypy_options, "--exclude", "/scripts/", "windowsmith", folder=parent),
            _run(mypy, *mypy_options, "--explicit-package-bases", ".", folder=ROOT / "scripts", MYPYPATH=str(ROOT)),
            _run(programs / "lint-imports", "--no-cache", "--no-logo", settings, folder=parent),
        ]
    return max(statuses)


def run_task(task: str, options: list[str]) -> int:
    """Runs a task and returns its exit status. A failure to set up is one line, with no traceback."""
    try:
        match task:
            case "demo":
                return _run(set_up().programs / "windowsmith", "demo", *options)
            case "test":
                return _test(set_up(), options)
            case "test-on":
                bpy_version, *pytest_options = options
                return _test(set_up(bpy_version), pytest_options)
            case "lint":
                return _lint(set_up().programs)
            case "zip":
                print(build_extension(Path(options[0]) if options else ROOT / "dist"))
            case "setup":
                set_up(repair=True)
    except (WindowsmithError, OSError) as error:
        print(explain(error), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
