import openpyxl
import pytest


@pytest.fixture
def save(tmp_path):
    def save(content, name="data.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture
def save_workbook(tmp_path):
    def save_workbook(merged=(), **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
            for cells in merged:
                sheet.merge_cells(cells)
        book.save(tmp_path / "data.xlsx")
        return tmp_path / "data.xlsx"

    return save_workbook


@pytest.fixture
def small_blocks(monkeypatch):
    """Makes a short file cross block edges as a long one does."""
    monkeypatch.setattr("reportgen.reading.formats.files.BLOCK_BYTES", 200)
