"""Windowsmith turns the windows painted on a textured building into objects."""


def register() -> None:
    from . import addon

    addon.register()


def unregister() -> None:
    from . import addon

    addon.unregister()
