"""Starts a Blender with its window on a virtual screen, and works it with the mouse and the keyboard."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

WIDTH, HEIGHT = 1500, 1000
ADDON = "bl_ext.user_default.windowsmith"


class Blender:
    def __init__(self, folder, environment, process):
        self.folder, self.environment, self.process = folder, environment, process

    def ask(self, code):
        (self.folder / "partial.py").write_text(code)
        (self.folder / "partial.py").rename(self.folder / "question.py")
        answer, deadline = self.folder / "answer.json", time.monotonic() + 60
        while not answer.exists():
            assert self.process.poll() is None, "Blender has quit"
            assert time.monotonic() < deadline, f"no answer to {code}"
            time.sleep(0.03)
        result = json.loads(answer.read_text())
        answer.unlink()
        assert "error" not in result, result["error"]
        return result["value"]

    def until(self, code, seconds=30):
        deadline = time.monotonic() + seconds
        while not self.ask(code):
            assert time.monotonic() < deadline, f"still false: {code}; see {self.shot('failure')}"
            time.sleep(0.25)

    def send(self, *words):
        """An xdotool command. Two answers show that Blender has since handled its events and drawn."""
        subprocess.run(["xdotool", *map(str, words)], env=self.environment, check=True)
        time.sleep(0.1)
        self.ask("0")
        self.ask("0")

    def hover(self, spot):
        for nudge in (2, 0):
            self.send("mousemove", round(spot[0]) + nudge, round(spot[1]))

    def click(self, spot, holding=None):
        self.hover(spot)
        self.send(*(("keydown", holding, "click", 1, "keyup", holding) if holding else ("click", 1)))

    def drag(self, start, end):
        self.hover(start)
        self.send("mousedown", 1)
        # Blender's sliders measure from where the drag was noticed.
        self.hover((start[0] + 8, start[1]))
        self.hover(end)
        self.send("mouseup", 1)

    def keys(self, *names):
        for name in names:
            self.send("key", name)

    def at(self, point):
        """The pixel that shows a point of the scene."""
        return self.ask(f"pixel({tuple(point)})")

    def search(self, text):
        """Runs a menu's entry through F3."""
        self.keys("F3")
        self.send("type", "--delay", 40, text)
        self.keys("Return")

    def shot(self, name):
        subprocess.run(["import", "-window", "root", self.folder / f"{name}.png"], env=self.environment, check=True)
        return self.folder / f"{name}.png"


@contextmanager
def running(program, archive, folder):
    """With the add-on installed afresh, and this Python as its engine."""
    environment = os.environ | {"BLENDER_USER_RESOURCES": str(folder / "blender"), "PYTHONUNBUFFERED": "1"}
    (folder / "blender").mkdir()
    install = "--command", "extension", "install-file", "-r", "user_default", "-e", archive
    prepare = f"""
import bpy
preferences = bpy.context.preferences
preferences.view.show_splash = preferences.view.show_tooltips = preferences.view.use_save_prompt = False
preferences.view.filebrowser_display_type, preferences.view.smooth_view = "SCREEN", 0
preferences.system.viewport_aa, preferences.inputs.use_mouse_continuous = "FXAA", False
preferences.addons[{ADDON!r}].preferences.python = {sys.prefix!r}
bpy.ops.wm.save_userpref()
"""
    for arguments in (install, ("-b", "--python-exit-code", "1", "--python-expr", prepare)):
        subprocess.run([program, *arguments], env=environment, check=True)
    with ExitStack() as stack, (folder / "blender.log").open("w") as log:

        def start(*command, **options):
            process = stack.enter_context(subprocess.Popen(list(map(str, command)), env=environment, **options))
            stack.callback(process.terminate)
            return process

        screen = start(
            "Xvfb", "-displayfd", 1, "-nolisten", "tcp", "-screen", 0, f"{WIDTH}x{HEIGHT}x24", stdout=subprocess.PIPE
        )
        environment["DISPLAY"] = f":{int(screen.stdout.readline())}"
        script = Path(__file__).with_name("inside.py")
        process = start(program, "-p", 0, 0, WIDTH, HEIGHT, "--python", script, "--", folder, stdout=log, stderr=log)
        yield Blender(folder, environment, process)
