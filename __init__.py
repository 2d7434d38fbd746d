"""Windowsmith turns the windows painted on a textured building into objects.

The engine's process imports this package too, and has no `bpy`. So nothing is imported until Blender asks.
"""


def register() -> None:
    """Adds the operators, panels and handlers to Blender, which calls this when the add-on is enabled."""
    from . import addon

    addon.register()


def unregister() -> None:
    """Stops any running job and takes the add-on out of Blender, which calls this when it is disabled."""
    from . import addon

    addon.unregister()
