"""Stand-ins for the programs that Windowsmith looks for on the PATH."""

import sys


def write_program(path, *commands):
    """Writes a shell script, or on Windows a batch file, and returns its path. The commands must suit both."""
    first_line = "#!/bin/sh"
    if sys.platform == "win32":
        path = path.with_name(f"{path.name}.bat")
        first_line = "@echo off"
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join([first_line, *commands, ""]))
    path.chmod(0o755)
    return path
