"""The API's reference page, drawn from its OpenAPI schema."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from webapp.devices import auth, schemas, tokens
from webapp.devices.api import api

Schema = dict[str, Any]


def reference(request: HttpRequest) -> HttpResponse:
    document = api.get_openapi_schema()
    shapes = document["components"]["schemas"]
    operations = [
        _operation(method, path, operation, shapes)
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    ]
    limits = {
        "items": schemas.MAX_ITEMS,
        "batch": auth.MAX_BATCH_BYTES // auth.MIB,
        "picture": auth.MAX_PICTURE_BYTES // auth.MIB,
        "requests": tokens.MAX_REQUESTS_PER_MINUTE,
    }
    context = {"operations": operations, "limits": limits, "site": request.build_absolute_uri("/").rstrip("/")}
    return render(request, "devices/reference.html", context)


def _operation(method: str, path: str, operation: Schema, shapes: Schema) -> Schema:
    parameters = [
        _field(parameter["name"], parameter["schema"], parameter["required"], shapes)
        for parameter in operation["parameters"]
    ]
    return {
        "method": method.upper(),
        "path": path,
        "summary": operation["summary"],
        "description": operation["description"],
        "sent": parameters + _fields(_json_of(operation.get("requestBody", {})), shapes),
        "answer": _fields(_json_of(operation["responses"][200]), shapes),
        "refusals": [
            f"{status} {each['description']}" for status, each in operation["responses"].items() if status != 200
        ],
    }


def _json_of(body: Schema) -> Schema:
    return dict(body.get("content", {}).get("application/json", {}).get("schema", {}))


def _plain(schema: Schema, shapes: Schema) -> Schema:
    """Without its reference and its “or null”."""
    schema = schema.get("anyOf", [schema])[0]
    return dict(shapes[schema["$ref"].rpartition("/")[2]]) if "$ref" in schema else schema


def _field(name: str, schema: Schema, required: bool, shapes: Schema) -> Schema:
    plain = _plain(schema, shapes)
    kind = " | ".join(plain["enum"]) if "enum" in plain else plain.get("format", plain["type"])
    return {"name": name, "type": kind, "required": required, "description": schema.get("description", "")}


def _fields(schema: Schema, shapes: Schema, prefix: str = "") -> list[Schema]:
    plain = _plain(schema, shapes)
    if "items" in plain:
        return _fields(plain["items"], shapes, prefix.removesuffix(".") + "[].")
    fields = []
    for name, part in plain.get("properties", {}).items():
        fields.append(_field(prefix + name, part, name in plain.get("required", ()), shapes))
        fields += _fields(part, shapes, f"{prefix}{name}.")
    return fields
