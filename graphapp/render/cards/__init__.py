"""From a lineage graph to a picture: cards, groups and filters, on a layout that holds still while the slider moves."""
