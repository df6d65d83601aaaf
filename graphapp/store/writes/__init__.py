"""The statements that ingest runs. Call them inside write_transaction(). None decides anything."""
