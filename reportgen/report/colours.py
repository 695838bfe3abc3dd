"""The palette that the workbook, the page and the email share."""

import colorsys

INK, MUTED, RULE, PAPER = "#1F2937", "#5B6472", "#D5D9E0", "#FFFFFF"
WARNING_INK, WARNING_FILL = "#7A3B00", "#FFF1E0"
SLATE_BLUE = "#46648C"

# After the accent, from Okabe and Ito's set for colour-blind readers. Dashes tell the curves apart too.
FURTHER_COLOURS = ("#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#6B4C9A", "#555555")


def series_colour(number: int, accent: str) -> str:
    colours = (accent, *FURTHER_COLOURS)
    return colours[number % len(colours)]


def shading_colour(accent: str) -> str:
    """Return the colour that shades good figures: the accent, or slate blue if the accent is red or orange.

    Readers take red and orange cells for alarms, and the checks use those colours for real ones.
    """
    hue, saturation, _ = colorsys.rgb_to_hsv(*_channels(accent))
    degrees_from_orange_red = abs((hue * 360 - 10 + 180) % 360 - 180)
    return SLATE_BLUE if degrees_from_orange_red <= 40 and saturation > 0.25 else accent


def mixed(colour: str, other: str, share_of_other: float) -> str:
    pairs = zip(_channels(colour), _channels(other), strict=True)
    return "#" + "".join(f"{round(mine + (theirs - mine) * share_of_other):02X}" for mine, theirs in pairs)


def tint(colour: str, whiteness: float) -> str:
    return mixed(colour, PAPER, whiteness)


def readable_on(background: str, colour: str, contrast: float = 5.0) -> str:
    """Darken or lighten a colour just enough to be read as text on this background."""
    towards = "#000000" if _luminance(background) > 0.2 else PAPER
    for step in range(20):
        candidate = mixed(colour, towards, step / 20)
        lighter, darker = sorted((_luminance(candidate), _luminance(background)), reverse=True)
        if (lighter + 0.05) / (darker + 0.05) >= contrast:
            return candidate
    return towards


def _channels(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour[1:]))


def _luminance(colour: str) -> float:
    """Follow the definition in the Web Content Accessibility Guidelines."""
    shares = (channel / 255 for channel in _channels(colour))
    red, green, blue = (
        each / 12.92 if each <= 0.04045 else ((each + 0.055) / 1.055) ** 2.4 for each in shares
    )
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)
