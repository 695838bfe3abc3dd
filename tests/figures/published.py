"""The gallery's reports, made once, as the list of everything that needs an oracle."""

from functools import cache

from tests.support.gallery import GALLERY


@cache
def gallery():
    return {name: make() for name, make in GALLERY.items()}
