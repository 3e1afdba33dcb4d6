"""Between `#rrggbb` and the channels of each colour mode."""

import colorsys
from collections.abc import Sequence
from typing import Any

from device_adapters.homeassistant.entities import SILENT
from device_adapters.payloads import number

# By preference: the keys of each mode in a JSON payload, and its variables in a template.
MODES = {
    "rgb": ("rgb", ("red", "green", "blue")),
    "rgbw": ("rgbw", ("red", "green", "blue", "white")),
    "rgbww": ("rgbcw", ("red", "green", "blue", "cold_white", "warm_white")),
    "hs": ("hs", ("hue", "sat")),
    "xy": ("xy", ("x", "y")),
}
# Linear RGB to CIE XYZ, for the wide gamut that lamps are addressed in.
_XYZ = ((0.664511, 0.154324, 0.162028), (0.283881, 0.668433, 0.047685), (0.000088, 0.072310, 0.986039))


def channels(mode: str, color: str) -> tuple[float, ...]:
    rgb = tuple(bytes.fromhex(color[1:]))
    if mode == "hs":
        hue, saturation, _ = colorsys.rgb_to_hsv(*(channel / 255 for channel in rgb))
        return round(hue * 360, 3), round(saturation * 100, 3)
    if mode == "xy":
        linear = [((c / 255 + 0.055) / 1.055) ** 2.4 if c > 10 else c / 255 / 12.92 for c in rgb]
        x, y, z = (sum(weight * part for weight, part in zip(row, linear, strict=True)) for row in _XYZ)
        return (round(x / (x + y + z), 3), round(y / (x + y + z), 3)) if any(rgb) else (0.0, 0.0)
    if mode == "rgbw":
        # What the three have in common goes to the white LED, and the brightest channel stays as bright.
        parts = (*(channel - min(rgb) for channel in rgb), min(rgb))
        return tuple(round(part * max(rgb) / (max(parts) or 1)) for part in parts)
    return (*rgb, 0, 0) if mode == "rgbww" else rgb


def color_of(mode: str, reported: Sequence[object]) -> Any:
    """`xy` has no one colour without a gamut, so it is written but not read."""
    parts = [found for part in reported if (found := number(part)) is not None and 0 <= found <= 360]
    if mode == "xy" or not len(parts) == len(reported) == len(MODES[mode][0]):
        return SILENT
    if mode == "hs":
        rgb = [255 * part for part in colorsys.hsv_to_rgb(parts[0] / 360, min(parts[1], 100) / 100, 1)]
    else:
        mixed = [part + sum(parts[3:]) for part in parts[:3]]
        rgb = [part * min(max(parts), 255) / (max(mixed) or 1) for part in mixed]
    return "#" + bytes(round(part) for part in rgb).hex()


def is_provable(mode: str, color: str) -> bool:
    """Lamps report a colour at full brightness, so only such a colour comes back as it was sent."""
    return 255 in bytes.fromhex(color[1:]) and color_of(mode, channels(mode, color)) == color
