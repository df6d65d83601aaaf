#!/usr/bin/env python
"""Django's command line. Every `lineage-viewer` command works here too."""

import os
import sys

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "lineage_viewer.settings")
    from django.core.management import execute_from_command_line

    execute_from_command_line(sys.argv)
