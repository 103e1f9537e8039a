"""Searching every table, and every file of the data folder, for a marker."""

import json
import zipfile
from pathlib import Path

from django.conf import settings
from django.db import connection


def traces(*markers):
    """The tables and files that hold one of the markers, in any of the ways that they are written."""
    forms = {
        form
        for marker in markers
        for text in (marker, marker.lower())
        for form in (
            text.encode(),
            text.encode("utf-16-le"),
            text.encode("gb18030"),
            text.encode("ascii", "xmlcharrefreplace"),
            json.dumps(text)[1:-1].encode(),
        )
    }
    return {place for place, content in _contents() if any(form in content for form in forms)}


def _contents():
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            yield table, " ".join(str(cell) for row in cursor.fetchall() for cell in row).encode()
    for file in filter(Path.is_file, settings.DATA_DIR.rglob("*")):
        place = file.relative_to(settings.DATA_DIR).parts[0]
        if zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                yield from ((place, archive.read(part)) for part in archive.namelist())
        yield place, file.read_bytes()
