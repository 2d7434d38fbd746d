"""The programs that a task starts do not outlive the worker."""

import subprocess
import sys
import threading

from windowsmith.core.util.child_processes import ChildProcesses


def test_a_program_that_is_just_being_started_is_ended_too():
    children = ChildProcesses()
    ending = threading.Thread(target=children.end_for_good)

    def start_while_being_ended():
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(20)"], text=True)
        ending.start()
        ending.join(0.2)
        return child

    with children.running(start_while_being_ended) as child:
        ending.join()
    assert child.returncode != 0
