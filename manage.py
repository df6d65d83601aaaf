#!/usr/bin/env python
"""Django's command line. Every `lineage-viewer` command works here too, but `check` is Django's own."""

import sys

from lineage_viewer.cli import manage

if __name__ == "__main__":
    manage(sys.argv)
