"""This module renders Jinja2 templates, and prefers the user's own to ours."""

import re
import traceback
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from reportgen.errors import InputError, quoted
from reportgen.report.description import Branding

_PACKAGE = Path(__file__).parents[2]
# Inside the package once installed, and beside it in a checkout.
TEMPLATES = next(
    folder for folder in (_PACKAGE / "templates", _PACKAGE.parent / "templates") if folder.is_dir()
)
# A page has one script, so its modules are joined, without their types and indents.
_MODULE_SYNTAX = re.compile(r"^import [^;]*;\n|^export |^ */\*\*(?:[^*]|\*(?!/))*\*/\n|^ +", re.MULTILINE)
# A browser would end a line between the minus and the currency.
_NEGATIVE_MONEY = re.compile(r"(\B-[^\s\d-]{1,4} ?\d[\d,.]*)")


def _unbroken(text: str) -> Markup:
    pieces = enumerate(_NEGATIVE_MONEY.split(text))
    whole = Markup('<span class="whole">{}</span>')
    return Markup().join(whole.format(piece) if at % 2 else piece for at, piece in pieces)


class Templates:
    def __init__(self, branding: Branding) -> None:
        self._own_folder = branding.templates
        self._loader = jinja2.FileSystemLoader(
            [folder for folder in (branding.templates, TEMPLATES) if folder]
        )
        self._environment = jinja2.Environment(
            loader=self._loader,
            autoescape=jinja2.select_autoescape(disabled_extensions=("txt",), default=True),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._environment.filters["unbroken"] = _unbroken
        self._environment.globals["verbatim"] = self._verbatim
        self._environment.globals["module"] = lambda name: Markup(
            _MODULE_SYNTAX.sub("", self._verbatim(name))
        )

    def _verbatim(self, name: str) -> Markup:
        """Return a style sheet or script, which needs no compiling."""
        return Markup(self._loader.get_source(self._environment, name)[0])

    def render(self, name: str, **context: Any) -> str:
        try:
            return self._environment.get_template(name).render(context)
        except Exception as error:  # a template can raise anything that Python can
            if self._own_folder is None:
                raise
            culprit, line = _place_of(error, self._own_folder) or (getattr(error, "name", None) or name, None)
            place = f" (line {line})" if line else ""
            raise InputError(
                f"--templates: {quoted(culprit)} cannot be used{place}: {str(error).rstrip('.')}. If it was "
                "copied from an earlier version, make your changes again in a new copy."
            ) from None


def _place_of(error: Exception, folder: Path) -> tuple[str, int | None] | None:
    """Name the innermost of the user's templates that was running, from the lines in the traceback."""
    frames = reversed(traceback.extract_tb(error.__traceback__))
    places = ((Path(frame.filename), frame.lineno) for frame in frames)
    return next(((path.name, line) for path, line in places if path.is_relative_to(folder)), None)
