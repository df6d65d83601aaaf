"""pyarrow, which is an optional extra and slow to import."""

from types import ModuleType


class ArrowMissing(Exception):
    def __init__(self) -> None:
        super().__init__("Parquet and Arrow need pyarrow. Install it with: pip install 'lineage-viewer[arrow]'")


def load_pyarrow() -> ModuleType:
    try:
        import pyarrow
        import pyarrow.ipc
        import pyarrow.parquet
    except ImportError:
        raise ArrowMissing from None
    return pyarrow
