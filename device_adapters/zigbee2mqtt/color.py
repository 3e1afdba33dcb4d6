"""A Zigbee light's colour as `#rrggbb` at full brightness."""

import colorsys

from device_adapters.payloads import number

_XYZ_TO_SRGB = ((3.2406, -1.5372, -0.4986), (-0.9689, 1.8758, 0.0415), (0.0557, -0.2040, 1.0570))


def hex_color(color: object, mode: object) -> str | None:
    """The bridge keeps both notations; `mode` says which one the light is using."""
    if not isinstance(color, dict):
        return None
    x, y, hue, saturation = (number(color.get(key)) for key in ("x", "y", "hue", "saturation"))
    if x is not None and y is not None and 0 <= x <= 1 and 0 < y <= 1 and (mode != "hs" or hue is None):
        linear = [max(0, a * x + b * y + c * (1 - x - y)) for a, b, c in _XYZ_TO_SRGB]
        channels = [_gamma(channel / max(linear)) for channel in linear]
    elif hue is not None and saturation is not None and 0 <= saturation <= 100:
        channels = list(colorsys.hsv_to_rgb(hue % 360 / 360, saturation / 100, 1))
    else:
        return None
    return "#" + bytes(round(channel * 255) for channel in channels).hex()


def _gamma(linear: float) -> float:
    return 12.92 * linear if linear <= 0.0031308 else float(1.055 * linear ** (1 / 2.4) - 0.055)
