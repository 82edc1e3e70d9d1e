"""What can be measured of a figure's file."""

import re
import subprocess
from html import unescape
from itertools import combinations

from splitlight_widgets.render.drawing import export

LEAST_POINTS, THINNEST_BOX = 6, 3
_WORD = re.compile(r'<word xMin="(.*?)" yMin="(.*?)" xMax="(.*?)" yMax="(.*?)">(.*?)</word>')


def faults(chart, width):
    """Text that is too small, lost, clipped or overprinted, and boxes that are too thin."""
    svg = export.export(chart._figure, "svg", width).decode()
    scale = width / float(re.search(r'viewBox="0 0 ([\d.]+)', svg)[1])
    sizes = re.findall(r'font-size="([\d.]+)px"[^>]*>[^<]', svg)
    found = (
        [f"{min(map(float, sizes)) * scale:.1f} pt"]
        if min(map(float, sizes)) * scale < LEAST_POINTS
        else []
    )
    boxes = subprocess.run(
        ["pdftotext", "-bbox", "-", "-"],
        input=export.pdf(svg.replace('pt"', '"', 2)),
        capture_output=True,
    )
    page = boxes.stdout.decode()
    right, foot = map(float, re.search(r'<page width="(.*?)" height="(.*?)"', page).groups())
    words = [(*map(float, box), unescape(text)) for *box, text in _WORD.findall(page)]
    found += [f"width {right}"] if abs(right - width) > 1 else []
    found += [
        f"clipped {w[4]}" for w in words if min(w[:2]) < -1 or w[2] > right + 1 or w[3] > foot + 1
    ]
    for a, b in combinations(words, 2):
        across, down = min(a[2], b[2]) - max(a[0], b[0]), min(a[3], b[3]) - max(a[1], b[1])
        if across > 0.5 and down > 2.5:
            found.append(f"{a[4]} over {b[4]}")
    printed = " ".join(word[4] for word in words)
    heading = f"{chart.title} {chart.subtitle}".split()
    found += [f"lost {word}" for word in heading if word.isascii() and word not in printed]
    if chart._figure.kind == "blocks" and len(chart.data):
        cells = re.search(r"(?s)cells_marks.*?</g>", svg)[0]
        thinnest = min(map(float, re.findall(r"h([\d.]+)v", cells))) * scale
        found += [f"boxes of {thinnest:.1f} pt"] if thinnest < THINNEST_BOX else []
    return found
