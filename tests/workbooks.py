"""Workbooks spelt out in XML, in forms that the libraries used in tests would not write."""

import zipfile

SCHEMAS = "http://schemas.openxmlformats.org"
MAIN = f"{SCHEMAS}/spreadsheetml/2006/main"
LINKS = f"{SCHEMAS}/officeDocument/2006/relationships"
TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"


def workbook_from_xml(path, rows, *, prefix="", after="", strings=""):
    """One sheet, Sheet1, and no styles. `prefix` is put on every tag of the sheet and of the workbook."""

    def document(root, content):
        xml = f'<{root} xmlns{":" + prefix[:-1] if prefix else ""}="{MAIN}">{content}</{root}>'
        return xml.replace("<", f"<{prefix}").replace(f"<{prefix}/", f"</{prefix}")

    def links(**targets):
        items = (f'<Relationship Id="{kind}" Type="{LINKS}/{kind}" Target="{to}"/>' for kind, to in targets.items())
        return f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{"".join(items)}</Relationships>'

    parts = {
        "[Content_Types].xml": f'<Types xmlns="{SCHEMAS}/package/2006/content-types">'
        f'<Override PartName="/xl/workbook.xml" ContentType="{TYPE}.sheet.main+xml"/></Types>',
        "_rels/.rels": links(officeDocument="/xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": links(worksheet="/xl/worksheets/sheet1.xml", sharedStrings="sharedStrings.xml"),
        "xl/workbook.xml": document(
            "workbook", f'<sheets><sheet xmlns:r="{LINKS}" name="Sheet1" sheetId="4" r:id="worksheet"/></sheets>'
        ),
        "xl/sharedStrings.xml": document("sst", strings),
        "xl/worksheets/sheet1.xml": document("worksheet", f"<sheetData>{rows}</sheetData>{after}"),
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, xml in parts.items():
            archive.writestr(name, xml)
    return path
