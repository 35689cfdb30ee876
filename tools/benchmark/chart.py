"""The chart of docs/performance.md."""

from html import escape


def svg(groups):
    """`groups` maps a heading to its bars, each a name and a multiple of a bare Python start."""
    rows, y = [], 10
    for heading, bars in groups.items():
        y += 28
        rows.append(f'<text x="12" y="{y}" font-weight="bold">{escape(heading)}</text>')
        longest = max(bars.values())
        for name, value in sorted(bars.items(), key=lambda bar: bar[1]):
            y += 22
            width, colour = (
                max(2, 440 * value / longest),
                "#1f6feb" if name == "git workflow" else "#8c959f",
            )
            rows.append(
                f'<text x="12" y="{y}">{escape(name)}</text>'
                f'<rect x="120" y="{y - 13}" width="{width:.0f}" height="16" fill="{colour}"/>'
                f'<text x="{126 + width:.0f}" y="{y}">{value:.1f}</text>'
            )
    rows.append(
        f'<text x="12" y="{y + 30}">Multiples of a bare Python start. Shorter is better.</text>'
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 620 {y + 44}" width="620"'
        ' font-family="sans-serif" font-size="13" fill="#1f2328">\n<rect width="620"'
        f' height="{y + 44}" fill="#fff"/>\n' + "\n".join(rows) + "\n</svg>\n"
    )
