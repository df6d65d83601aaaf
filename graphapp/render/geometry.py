"""Sizes in pixels. docs/graph-format.md promises them to the browser."""

MARGIN = 56
PADDING = 12

HEADER_HEIGHT = 46
ROW_HEIGHT = 20
FIRST_ROW_Y = 51
PILL_HEIGHT = 40
PILL_TEXT_X = 34
PILL_PADDING = 14

TITLE_SIZE = 13
PILL_TITLE_SIZE = 12
TEXT_SIZE = 11
MONOSPACE_ADVANCE = 6.63

TAG_HEIGHT = 16
TAG_SIZE = 10
TAG_PADDING = 6

CHAMFER = 10
PLATE_WIDTH = 152
PLATE_PADDING = 6
PLATE_LINE = 14

FRAME_PADDING = 14
FRAME_HEADER = 26


def box_height(rows: int) -> int:
    return HEADER_HEIGHT + ROW_HEIGHT * rows


def plate_height(lines: int) -> int:
    return PLATE_LINE * lines + 7


def row_y(number: int) -> int:
    return FIRST_ROW_Y + number * ROW_HEIGHT


def rows_within(height: int) -> int:
    return (height - HEADER_HEIGHT) // ROW_HEIGHT
