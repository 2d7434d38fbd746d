"""Windowsmith turns the windows painted on a textured building into objects."""


def register() -> None:
    import bpy

    from . import operators, panels
    from .scene.properties import WindowsmithSettings

    for cls in (WindowsmithSettings, *operators.CLASSES, *panels.CLASSES):
        bpy.utils.register_class(cls)
    bpy.types.Scene.windowsmith = bpy.props.PointerProperty(type=WindowsmithSettings)
    bpy.types.VIEW3D_MT_object.append(panels.draw_object_menu)


def unregister() -> None:
    import bpy

    from . import operators, panels
    from .scene.engine import stop_workers
    from .scene.properties import WindowsmithSettings
    from .scene.status import status

    stop_workers()
    status.running = False
    bpy.types.VIEW3D_MT_object.remove(panels.draw_object_menu)
    del bpy.types.Scene.windowsmith
    for cls in reversed((WindowsmithSettings, *operators.CLASSES, *panels.CLASSES)):
        bpy.utils.unregister_class(cls)
