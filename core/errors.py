"""The causes for which Windowsmith refuses or gives up, as types.

Code that must tell causes apart catches a type; it never reads a message. A subclass of `WindowsmithError` that is
defined anywhere in `core` keeps its type and its attributes on the way from the worker to Blender.
"""

import errno
import sys


class WindowsmithError(Exception):
    """One sentence that names the cause and the remedy. It is shown as it is, with no traceback."""


class InputError(WindowsmithError):
    """A model, picture or label file cannot be used. Other inputs may still work."""


class EngineError(WindowsmithError):
    """The engine, a model file or the device is missing or broken."""


class NotInstalledError(EngineError):
    """The engine or one of its models has yet to be installed."""


class BrokenPackageError(EngineError):
    """One of the engine's packages is there but cannot be loaded."""


class VisualCppError(BrokenPackageError):
    """PyTorch cannot be loaded on Windows, because Microsoft's C++ runtime is missing or too old."""


class InstallCommandError(EngineError):
    """pip or `venv` failed."""


class OutOfMemoryError(EngineError):
    """The computer or the graphics card ran out of memory."""


class DiskFullError(EngineError):
    """A file could not be written for lack of space."""


class FileAccessError(EngineError):
    """The operating system refused to open, read or write a file."""


class UnexpectedError(EngineError):
    """A fault in Windowsmith itself, and not in what it was given."""


#: PyTorch has no type for a failed allocation on the CPU or on Apple's GPU, only a `RuntimeError` with these words.
_UNTYPED_ALLOCATION_FAILURES = ("can't allocate memory", "not enough memory", "out of memory")
#: Windows' codes for a DLL that is not found (126) and for one that fails as it starts (1114).
_DLL_FAILURES = (126, 1114)
VISUAL_CPP_REMEDY = (
    "install the latest Microsoft Visual C++ Redistributable from https://aka.ms/vc14/vc_redist.x64.exe and try again."
)


def _is_out_of_memory(error: BaseException) -> bool:
    """Whether Python, OpenCV or PyTorch failed to allocate memory."""
    if isinstance(error, MemoryError):
        return True
    # Only a library that is loaded can have raised the error, and Blender's process must not load these.
    opencv = sys.modules.get("cv2")
    if opencv and isinstance(error, opencv.error):
        return error.code == opencv.Error.StsNoMem
    torch = sys.modules.get("torch")
    if torch and isinstance(error, torch.OutOfMemoryError):
        return True
    return isinstance(error, RuntimeError) and any(words in str(error) for words in _UNTYPED_ALLOCATION_FAILURES)


def classify(error: BaseException) -> WindowsmithError:
    """Returns any error as one of ours, with the type of its cause and a sentence for the user."""
    if isinstance(error, WindowsmithError):
        return error
    if isinstance(error, ImportError):
        return BrokenPackageError(f"The engine cannot load {error.name or 'a package'}; install the engine again.")
    if _is_out_of_memory(error):
        return OutOfMemoryError("Memory ran out; close other programs, or work on fewer buildings at a time.")
    if isinstance(error, OSError):
        windows_code = getattr(error, "winerror", None)
        if windows_code in _DLL_FAILURES:
            return VisualCppError(f"Windows cannot load PyTorch (error {windows_code}); {VISUAL_CPP_REMEDY}")
        if error.errno == errno.ENOSPC:
            return DiskFullError("The disk is full; free some space and try again.")
        if error.filename:
            return FileAccessError(
                f"{error.filename} cannot be used ({error.strerror}); check the path and its permissions."
            )
    first_line = str(error).partition("\n")[0]
    return UnexpectedError(f"Windowsmith met an unexpected {type(error).__name__} ({first_line}); please report it.")


def explain(error: BaseException) -> str:
    """Returns one sentence for the user, whatever went wrong."""
    return str(classify(error))
