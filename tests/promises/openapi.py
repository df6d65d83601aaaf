"""An OpenAPI schema as the places that tests.promises.breaks compares. Names of components do not count."""

import re

from tests.promises.breaks import BOUNDS, STEP


def places_in(schema):
    reader = _Reader(schema)
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            # A client never sends the name of a path's parameter.
            reader.operation(f"{method.upper()} {re.sub(r'{[^}]*}', '{}', path)}", operation)
    return reader.places


class _Reader:
    def __init__(self, schema):
        self._components = schema.get("components", {}).get("schemas", {})
        self.places = {}

    def operation(self, place, operation):
        self.places[place] = {}
        for parameter in operation.get("parameters", ()):
            if parameter["in"] != "path":
                name = f"{place}{STEP}{parameter['in']} {parameter['name']}"
                self._value(name, parameter.get("schema", {}), False, parameter.get("required", False))
        if body := operation.get("requestBody"):
            self._content(f"{place}{STEP}body", body, False, body.get("required", False))
        for status, response in operation["responses"].items():
            self._content(f"{place}{STEP}{status}", response, True, False)

    def _content(self, place, described, given, required):
        self.places[place] = {"given": given, "required": required}
        for media_type, content in described.get("content", {}).items():
            self._value(f"{place}{STEP}{media_type}", content.get("schema", {}), given, False)

    def _value(self, place, schema, given, required, within=()):
        """The branches of a union add up in one place."""
        known = self.places.setdefault(place, {"given": given, "required": False, "types": []})
        known["required"] |= required
        if (reference := schema.get("$ref")) and reference not in within:
            self._value(place, self._components[reference.rpartition("/")[2]], given, required, (*within, reference))
        for branch in (*schema.get("oneOf", ()), *schema.get("anyOf", ()), *schema.get("allOf", ())):
            self._value(place, branch, given, required, within)

        types = schema.get("type", [])
        known["types"] += [types] if isinstance(types, str) else types
        if "enum" in schema:
            known["choices"] = known.get("choices", []) + schema["enum"]
        if not given:
            known |= {key: schema[key] for key in ("default", *BOUNDS) if key in schema}

        for name, inner in schema.get("properties", {}).items():
            self._value(f"{place}{STEP}{name}", inner, given, name in schema.get("required", ()), within)
        inners = {"[]": schema.get("items"), "*": schema.get("additionalProperties")}
        inners |= {f"[{index}]": inner for index, inner in enumerate(schema.get("prefixItems", ()))}
        for name, inner in inners.items():
            if isinstance(inner, dict):
                self._value(f"{place}{STEP}{name}", inner, given, False, within)
