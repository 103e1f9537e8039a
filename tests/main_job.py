"""The main job through the pages of a running server: upload, import, convert, export, download."""

import io
import re

from python_calamine import CalamineWorkbook

from tests.services import wait_for
from tests.web_user import WebUser

RECORDS = "病历号,症状\n0001,小溲黄、无发热\n0002,夜间盗汗明显\n"
SYMPTOMS_TRACK = 1


class SecureWebUser(WebUser):
    """Trusts one authority and no other, and says where its forms come from, as a browser does."""

    def __init__(self, url, username, authority):
        self.authority = str(authority)
        super().__init__(url, username)

    def get(self, path, **options):
        self.session.verify, self.session.headers["Origin"] = self.authority, self.url
        return super().get(path, **options)


def check_main_job(user):
    def finished(path):
        wait_for(lambda: not re.search(r'hx-get="/jobs/\d+/"', user.get(path).text), 300, "a job", pause=0.5)

    upload = user.post("/uploads/", files={"file": ("records.csv", RECORDS)}, allow_redirects=False).headers["Location"]
    finished(upload)
    user.post(f"{upload}columns/", {"holds_1": SYMPTOMS_TRACK, "id_column": 0, "start": ""}).raise_for_status()
    finished(upload)
    finished(user.post(f"{upload}export/workbook/", allow_redirects=False).headers["Location"])
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(user.get(f"{upload}export/workbook/").content))
    sheets = [workbook.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in workbook.sheet_names]
    assert sheets[0][1][:3] == ["0001", "小溲黄、无发热", "尿黄；无发热"]
    # No vocabulary has the second record's wording, so only a model can have suggested this term.
    assert any("盗汗" in row for sheet in sheets for row in sheet)
