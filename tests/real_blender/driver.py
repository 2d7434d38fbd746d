"""Starts a real Blender on a virtual screen, and sends requests to `inside.py`, which runs in it."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ImageGrab

PROGRAM = os.environ.get("WINDOWSMITH_BLENDER", "")
#: A Blender in a chroot needs a way out of it to reach the Python that has the engine's packages.
ENGINE_PYTHON = os.environ.get("WINDOWSMITH_BLENDER_ENGINE", sys.executable)
CHECKOUT = Path(__file__).parents[2]
WIDTH = 1280
HEIGHT = 880
ADDON = "bl_ext.user_default.windowsmith"
#: Seconds. Every wait is for a condition, so this only ends a test that has hung, and allows for a very busy machine.
PATIENCE = 900
#: Settings that take animations, pop-ups and second windows out of the way, and make drawing in software cheap.
PREPARE = """
import bpy
preferences = bpy.context.preferences
preferences.view.show_splash = False
preferences.view.show_tooltips = False
preferences.view.use_save_prompt = False
preferences.view.filebrowser_display_type = "SCREEN"
preferences.view.smooth_view = 0
preferences.system.viewport_aa = "FXAA"
preferences.system.use_online_access = True
preferences.inputs.use_mouse_continuous = False
# Online access is for Install Engine alone; Blender must not look for updates.
for repository in preferences.extensions.repos:
    repository.enabled = not repository.use_remote_url
bpy.ops.wm.save_userpref()
"""


class Blender:
    """The running Blender. `folder` holds its log and its screenshots."""

    def __init__(self, folder: Path, process: subprocess.Popen[bytes], display: str) -> None:
        self.folder = folder
        self.process = process
        self.display = display

    def run(self, code: str) -> Any:
        """Runs Python among the functions of `inside.py`, and returns the value of its last line."""
        (self.folder / "request.partial").write_text(code)
        (self.folder / "request.partial").rename(self.folder / "request.py")
        answer_file = self.folder / "answer.json"
        deadline = time.monotonic() + PATIENCE
        while not answer_file.exists():
            assert self.process.poll() is None, f"Blender has quit:\n{self.log()}"
            if time.monotonic() > deadline:
                # Or every later test would wait as long again.
                self.process.kill()
                raise TimeoutError(f"no answer to {code}")
            time.sleep(0.02)
        answer = json.loads(answer_file.read_text())
        answer_file.unlink()
        assert "error" not in answer, answer["error"]
        return answer["value"]

    def wait_until(self, condition: str) -> None:
        deadline = time.monotonic() + PATIENCE
        while not self.run(f"bool({condition})"):
            assert time.monotonic() < deadline, f"still false: {condition}"
            time.sleep(0.2)

    def wait_for_job(self) -> list[list[str]]:
        """Waits until no job is running, and returns the panel's messages as pairs of an icon and a text."""
        self.wait_until("not status().running")
        return self.run("status().messages")

    def click_button(self, operator_id: str, editor: str = "VIEW_3D") -> bool:
        """Finds a sidebar's button and clicks it. Returns whether that has left a job running."""
        return self.run(f"click_button({operator_id!r}, {editor!r})")

    def click_at(self, point: Sequence[float], **modifiers: bool) -> None:
        """Clicks where the viewport shows a point of the scene."""
        self.run(f"click(pixel_of_point({tuple(point)}), **{modifiers})")

    def drag_between(self, start: Sequence[float], end: Sequence[float], **modifiers: bool) -> None:
        """Drags in the viewport from one point of the scene to another."""
        self.run(f"drag(pixel_of_point({tuple(start)}), pixel_of_point({tuple(end)}), **{modifiers})")

    def press(self, key: str, **modifiers: bool) -> None:
        """Presses a key with the pointer in the viewport, since an editor only gets the keys pressed over it."""
        self.run("hover(middle_of(region()))")
        self.run(f"press({key!r}, **{modifiers})")

    def choose_engine(self, python: str) -> None:
        """Sets the Python that runs the worker. With "", the add-on looks for an engine of its own."""
        self.run(f"bpy.context.preferences.addons[ADDON].preferences.python = {python!r}\narea().tag_redraw()")

    def choose_file(self, path: Path) -> list[list[str]]:
        """Types a path into the open file browser, accepts it, and waits for the operator."""
        self.wait_until("has_area('FILE_BROWSER')")
        self.run(
            "browser = area('FILE_BROWSER').spaces[0].params\n"
            f"browser.directory = {bytes(path.parent)!r}\n"
            f"browser.filename = {path.name!r}\n"
            "hover(middle_of(region('WINDOW', 'FILE_BROWSER')))"
        )
        self.screenshot(f"browser_{path.suffix[1:]}")
        self.run("press('RET')")
        self.wait_until("not has_area('FILE_BROWSER')")
        return self.wait_for_job()

    def open_file(self, path: Path) -> None:
        """Opens a .blend file, and waits until it has replaced the scene."""
        old_scene = self.run("bpy.context.scene.session_uid")
        self.run(f"open_file_later({str(path)!r})")
        self.wait_until(f"bpy.context.scene.session_uid != {old_scene}")

    def screenshot(self, name: str) -> NDArray[np.uint8]:
        """Saves what the screen shows once Blender has redrawn, and returns it as (height, width, RGB)."""
        self.run("None")
        picture = ImageGrab.grab(xdisplay=self.display)
        picture.save(self.folder / f"{name}.png", compress_level=1)
        return np.asarray(picture)

    def log(self) -> str:
        return (self.folder / "blender.log").read_text()


def _build_zip(folder: Path) -> Path:
    code = "import pathlib, sys, build_extension; build_extension.build_extension(pathlib.Path(sys.argv[1]))"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(CHECKOUT / "scripts"), str(CHECKOUT)])}
    subprocess.run([sys.executable, "-c", code, folder], cwd=CHECKOUT, env=environment, check=True)
    [archive] = folder.glob("*.zip")
    return archive


@contextmanager
def running_blender(folder: Path, variables: Mapping[str, str]) -> Iterator[Blender]:
    """Installs the add-on's zip into a new Blender profile in `folder`, and starts Blender with its window."""
    profile = folder / "profile"
    profile.mkdir()
    environment = {**os.environ, **variables, "BLENDER_USER_RESOURCES": str(profile), "PYTHONUNBUFFERED": "1"}
    install = ["--command", "extension", "install-file", "--repo", "user_default", "--enable", str(_build_zip(folder))]
    subprocess.run([PROGRAM, *install], env=environment, check=True)
    subprocess.run([PROGRAM, "-b", "--python-exit-code", "1", "--python-expr", PREPARE], env=environment, check=True)

    with ExitStack() as stack, (folder / "blender.log").open("w") as log:

        def start(command: Sequence[object], **options: Any) -> subprocess.Popen[bytes]:
            process = stack.enter_context(subprocess.Popen([str(word) for word in command], env=environment, **options))
            stack.callback(process.terminate)
            return process

        # Xvfb picks a free display, and prints its number once it is ready.
        screen_options = ["-displayfd", 1, "-nolisten", "tcp", "-screen", 0, f"{WIDTH}x{HEIGHT}x24"]
        screen = start(["Xvfb", *screen_options], stdout=subprocess.PIPE)
        assert screen.stdout is not None
        environment["DISPLAY"] = f":{int(screen.stdout.readline())}"
        environment.pop("WAYLAND_DISPLAY", None)
        # A Blender in a chroot sees the temporary folder, but perhaps not this checkout.
        script = shutil.copy(Path(__file__).with_name("inside.py"), folder)
        options = ["--enable-event-simulate", "--window-geometry", 0, 0, WIDTH, HEIGHT]
        process = start([PROGRAM, *options, "--python", script, "--", folder], stdout=log, stderr=log)
        yield Blender(folder, process, environment["DISPLAY"])
