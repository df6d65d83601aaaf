"""Why a question has no answer, as the API and the commands say it."""

from typing import Any

from graphapp.lineage.errors import Ambiguous, LineageError, NotFound


def refusal_of(error: LineageError) -> dict[str, Any]:
    said = {"code": 404 if isinstance(error, NotFound) else 400, "message": str(error)}
    if isinstance(error, NotFound):
        return said | ({"suggestions": error.suggestions} if error.suggestions else {})
    if isinstance(error, Ambiguous):
        found = [{"nodeId": node, "namespace": namespace, "name": name} for node, namespace, name in error.candidates]
        return said | {"candidates": found}
    return said | {"errors": [str(error)]}
