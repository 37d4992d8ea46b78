"""kserve_fields.py GUIDE: prints each field of the guide's manifest, and whether the SDK's classes have it."""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import kserve.models
import kubernetes.client.models
import yaml


def fields(value: object, type_name: str) -> Iterator[tuple[str, bool]]:
    name = re.sub(r"(?i)^list\[(.*)\]$", r"\1", type_name)
    kind = getattr(kserve.models, name, None) or getattr(kubernetes.client.models, name, None)
    if isinstance(value, list):
        for each in value:
            yield from fields(each, name)
    elif isinstance(value, dict) and kind:
        types = {key: kind.openapi_types[attribute] for attribute, key in kind.attribute_map.items()}
        for key, each in value.items():
            yield f"{name}.{key}", key in types
            yield from fields(each, types.get(key, ""))


found: dict[str, bool] = {}
for document in yaml.safe_load_all(re.findall(r"(?s)```yaml\n(.*?)```", Path(sys.argv[1]).read_text())[0]):
    found.update(fields(document, document["apiVersion"].split("/")[1].capitalize() + document["kind"]))
print(json.dumps(found))
