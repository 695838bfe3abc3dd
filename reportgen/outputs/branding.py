"""The user's colour, logo and templates, checked before any work is done."""

from reportgen import limits
from reportgen.errors import InputError, quoted
from reportgen.options.settings import Settings
from reportgen.report.description import Branding, Logo


def branding_of(settings: Settings) -> Branding:
    if settings.templates is not None and not settings.templates.is_dir():
        raise InputError(f"--templates needs a folder, and {quoted(settings.templates)} is none.")
    return Branding(settings.accent, _logo(settings), settings.templates)


def _logo(settings: Settings) -> Logo | None:
    if settings.logo is None:
        return None
    import io

    from xlsxwriter.image import Image

    name = quoted(settings.logo.name)
    try:
        with settings.logo.open("rb") as file:
            content = file.read(limits.LOGO_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the logo {name}: {error.strerror}.") from None
    if len(content) > limits.LOGO_BYTES:
        raise InputError(
            f"The logo {name} is over {limits.LOGO_BYTES // 1000} KB, too much for an email. Save it smaller."
        )
    try:
        image = Image(io.BytesIO(content))
        kind = image.image_type.lower() if image.width and image.height else None
    except Exception:  # a cut-off file fails wherever XlsxWriter happens to be reading
        kind = None
    if kind not in ("png", "jpeg"):
        raise InputError(f"The logo {name} must be a PNG or JPEG picture.")
    return Logo(content, kind)
