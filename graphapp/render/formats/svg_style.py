"""The colours and style sheet of exported SVG."""

from string import Template

_PALETTE = {  # light, dark
    "canvas": ("#f7f8fb", "#11151c"),
    "card": ("#ffffff", "#1c222d"),
    "border": ("#c5ccd9", "#3c4657"),
    "band": ("#eff3fb", "#263042"),
    "frame": ("#eceff6", "#171c26"),
    "ink": ("#1a2130", "#e7ebf3"),
    "muted": ("#566176", "#a0abbf"),
    "edge": ("#8792a6", "#707d94"),
    "accent": ("#2458d3", "#82abff"),
    "good": ("#14743f", "#4cc488"),
    "bad": ("#bb272d", "#ff8085"),
    "warning": ("#8f5500", "#e6ac4e"),
    "accent_soft": ("#dfe9fd", "#22365e"),
    "good_soft": ("#dcf3e5", "#173627"),
    "bad_soft": ("#fde4e4", "#45232a"),
    "warning_soft": ("#fdf0d2", "#3d3018"),
}
THEMES = ("light", "dark")

# Text is measured as Arial, whose digits are .556 em wide. font-size-adjust scales any other font to that.
_SHEET = Template("""
text{font:11px Arial,"Liberation Sans",Helvetica,sans-serif;font-size-adjust:ch-width .556;fill:$muted;white-space:pre}
.canvas{fill:$canvas}
.frame{fill:$frame;stroke:$border}
.card{fill:$card;stroke:$border}
.ghost{fill:$canvas;stroke-dasharray:4 3}
.focus{stroke:$accent;stroke-width:2.5}
.band{fill:$band}
.bare{fill:none}
.title{font-weight:bold;font-size:13px;fill:$ink}
.compact{font-size:12px}
.version{font-family:"Liberation Mono",Menlo,Consolas,monospace;font-size-adjust:none;fill:$accent}
.dropped{text-decoration:line-through}
.end{text-anchor:end}
.middle{text-anchor:middle}
.edge{fill:none;stroke:$edge;stroke-width:1.4;marker-end:url(#arrow)}
.arrow{fill:$edge}
.earlier{stroke-dasharray:9 3 2 3;opacity:.7}
.indirect{stroke-dasharray:1 4;stroke-linecap:round;stroke-width:1.8}
.uncertain{stroke-dasharray:5 4}
.asserted:not(.uncertain){stroke-dasharray:9 3 2 3}
.edge.idle,.edge.stopped{stroke-dasharray:.1 5;stroke-linecap:round;stroke-width:2}
.edge.stopped{stroke:$warning}
.edge.unanswered{stroke:$bad;stroke-width:3}
.plate>rect{fill:$card;stroke:$border}
.plate .figures{fill:$ink;font-weight:bold}
.is-failing .figures{fill:$bad}
.is-idle>rect{fill:$canvas}
.is-uncertain>rect{stroke:$edge;stroke-dasharray:4 3}
.is-unanswered>rect{fill:$bad_soft;stroke:$bad}
.unwritten{stroke:$bad;stroke-dasharray:2 4}
.edge.added{stroke:$good;stroke-width:2}
.edge.dense{opacity:.1}
.edge.reached{stroke:$bad}
.edge.removed{stroke:$bad;stroke-dasharray:6 4}
.column-edge{fill:none;stroke:$accent;stroke-width:1.6;marker-end:url(#column-arrow)}
.column-edge.indirect{stroke-dasharray:4 3;stroke-width:1.2}
.column-edge.possible{stroke-dasharray:.1 4;stroke-linecap:round}
#column-arrow path{fill:$accent}
.card.good{stroke:$good;stroke-width:1.6}
.card.warn{stroke:$warning;stroke-width:1.6}
.card.bad{stroke:$bad;stroke-width:1.6}
.card.info{stroke:$accent;stroke-width:1.6}
.card.selected{fill:$accent_soft;stroke:$accent}
.share{fill:$border}
.share.good{fill:$good}
.share.warn{fill:$warning}
.share.bad{fill:$bad}
.share.info{fill:$accent}
.edge.bundle{stroke-width:2.4}
.card.removed{stroke-dasharray:6 4}
.rule{stroke:$border}
.column{fill:$ink}
.loads,.more{fill:$accent}
.baseline{fill:none;stroke:$edge;stroke-dasharray:3 2}
.traced{fill:$accent_soft}
.start{stroke:$accent}
.tag rect{fill:$card;stroke:$border}
.tag text{text-anchor:middle;font-weight:bold;font-size:10px}
.tag.good rect{fill:$good_soft;stroke:none}
.tag.warn rect,.band.warn{fill:$warning_soft}
.tag.bad rect,.band.bad{fill:$bad_soft}
.tag.warn rect,.tag.bad rect{stroke:none}
.tag.good text{fill:$good}
.tag.warn text{fill:$warning}
.tag.bad text{fill:$bad}
.state{fill:$edge}
.COMPLETED{fill:$good}
.FAILED{fill:$bad}
.ABORTED{fill:$warning}
.RUNNING{fill:$accent}
.sign{fill:none;stroke:$card;stroke-width:1.6;stroke-linecap:round;stroke-linejoin:round}
""")


def style_sheet(theme: str) -> str:
    return _SHEET.substitute({name: colours[THEMES.index(theme)] for name, colours in _PALETTE.items()})
