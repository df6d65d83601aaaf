"""From a graph to cards, to a layout, to an export format."""
