"""The product's settings, pointed at a scratch folder so that no test touches the user's data."""

import atexit
import os
import shutil
import tempfile

_scratch = tempfile.mkdtemp(prefix="lineage-tests-")
atexit.register(shutil.rmtree, _scratch, ignore_errors=True)
for _name in [name for name in os.environ if name.startswith("LINEAGE_")]:
    del os.environ[_name]
os.environ["LINEAGE_DATA_DIR"] = _scratch

from lineage_viewer.settings import *  # noqa: E402, F403
from lineage_viewer.settings import DATABASES  # noqa: E402

# A file, as in production: an in-memory database has no WAL, and locks differently between threads.
DATABASES["default"]["TEST"] = {"NAME": os.path.join(_scratch, "test.sqlite3")}
