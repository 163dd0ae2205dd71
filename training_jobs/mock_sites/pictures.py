"""SVG pictures and banners, drawn from a seed."""

import random
from html import escape
from typing import NamedTuple

from training_jobs.mock_web import Reply


class Advertiser(NamedTuple):
    host: str
    name: str
    slogan: str
    hue: int


ADVERTISERS = (
    Advertiser("cloudnap.example", "CloudNap", "40% off every mattress", 275),
    Advertiser("zipfare.example", "ZipFare", "Flights from £19, today only", 18),
    Advertiser("vaultline.example", "Vaultline VPN", "Three months free", 215),
    Advertiser("fizzwell.example", "Fizzwell", "The drink that does it all", 330),
    Advertiser("coinharbor.example", "CoinHarbor", "Turn £10 into a habit", 140),
    Advertiser("gleamo.example", "Gleamo", "Whiter teeth in seven days", 188),
    Advertiser("brickloan.example", "BrickLoan", "Cut your mortgage in half", 355),
)


def advertiser(number: int) -> Advertiser:
    return ADVERTISERS[number % len(ADVERTISERS)]


def _svg(width: int, height: int, top: str, bottom: str, shapes: str) -> Reply:
    return Reply(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="Helvetica,Arial,sans-serif">'
        f'<linearGradient id="g" x2=".2" y2="1"><stop stop-color="{top}"/>'
        f'<stop offset="1" stop-color="{bottom}"/></linearGradient>'
        f'<rect width="100%" height="100%" fill="url(#g)"/>{shapes}</svg>',
        content_type="image/svg+xml",
    )


def landscape(seed: str, hue: int) -> Reply:
    dice = random.Random(seed)
    hue += dice.randint(-35, 35)
    sun = f'cx="{dice.randint(120, 680)}" cy="{dice.randint(80, 140)}" fill="#fff8e6"'
    shapes = f'<circle {sun} r="75" opacity=".25"/><circle {sun} r="42"/>'
    for layer in range(4):
        level = 190 + layer * 58
        ridge = "".join(f"S{x - 70} {(y := level + dice.randint(-48, 36))} {x} {y}" for x in range(160, 801, 160))
        shapes += f'<path d="M0 420V{level}{ridge}V420z" fill="hsl({hue},32%,{66 - layer * 14}%)"/>'
    return _svg(800, 420, f"hsl({hue},55%,76%)", f"hsl({dice.randint(15, 50)},90%,86%)", shapes)


def banner(number: int, wide: bool) -> Reply:
    _, name, slogan, hue = advertiser(number)
    width, height = (728, 90) if wide else (300, 250)
    (x1, y1), (x2, y2), (x3, y3) = ((125, 56), (395, 53), (640, 45)) if wide else ((150, 78), (150, 122), (150, 185))
    return _svg(
        width,
        height,
        f"hsl({hue},90%,56%)",
        f"hsl({hue + 30},90%,40%)",
        f'<circle cx="{width}" r="95" fill="#fff" opacity=".15"/><g text-anchor="middle" fill="#fff">'
        f'<text x="{x1}" y="{y1}" font-size="31" font-weight="800">{escape(name)}</text>'
        f'<text x="{x2}" y="{y2}" font-size="19">{escape(slogan)}</text>'
        f'<rect x="{x3 - 66}" y="{y3 - 21}" width="132" height="42" rx="21" fill="#ffe433"/>'
        f'<text x="{x3}" y="{y3 + 6}" font-size="16" font-weight="800" fill="#222">SHOP NOW</text></g>',
    )
