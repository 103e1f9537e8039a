import tempfile
from collections.abc import Callable
from io import BytesIO
from pathlib import Path

from django.conf import settings
from django.http import FileResponse


def workbook_download(name: str, write: Callable[[Path], None]) -> FileResponse:
    """A workbook made for this request, of which no copy stays on disk."""
    with tempfile.TemporaryDirectory(dir=settings.DATA_DIR, prefix=".download-") as folder:
        out = Path(folder, "workbook.xlsx")
        write(out)
        return FileResponse(BytesIO(out.read_bytes()), as_attachment=True, filename=name)
