"""One hidden widget per kernel carries the code of all views.

anywidget gives a widget's module two seconds to load, and stores it with every widget. So each
widget has only a small loader, and asks this one for the bundle.
"""

from importlib.resources import files

import anywidget
import traitlets


def bundled(name: str) -> str:
    """Return the text of a built script or stylesheet that ships with the package."""
    return (files("splitlight_widgets") / "static" / name).read_text(encoding="utf-8")


class Runtime(anywidget.AnyWidget):
    """This hidden widget sends the views' script and stylesheet to the browser."""

    _esm = bundled("runtime.js")
    _css = bundled("views.css")
    source = traitlets.Unicode().tag(sync=True)


_current: Runtime | None = None


def runtime() -> Runtime:
    """Return the kernel's runtime widget, and create it if there is no open one."""
    global _current
    if _current is None or _current.comm is None:  # Widget.close_all() closes it too.
        _current = Runtime(source=bundled("views.js"))
    return _current
