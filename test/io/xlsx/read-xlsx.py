"""Prints workbooks as openpyxl sees them."""
import json, sys, zipfile
from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

def describe(cell):
    if cell.is_date:
        return [cell.value.isoformat(), cell.number_format.replace('\\', '')]
    if cell.data_type == 'n' and cell.value is not None:
        return [cell.value, cell.number_format]
    assert cell.data_type != 'f'
    return unescape(cell.value) if cell.data_type == 's' else cell.value

def read(path):
    assert zipfile.ZipFile(path).testzip() is None
    return [{
        'name': sheet.title,
        'frozen': sheet.freeze_panes,
        'bold': [cell.font.b for cell in sheet['A']][:2],
        'widths': [column.width for column in sheet.column_dimensions.values()],
        'rows': [[describe(cell) for cell in row] for row in sheet.iter_rows()],
    } for sheet in load_workbook(path)]

print(json.dumps([read(path) for path in sys.argv[1:]]))
