"""Workbooks as openpyxl and XlsxWriter save them, and as the format allows them to be written.

import_workbooks.py TSDB_CLI
"""

import contextlib
import io
import re
import sys
import tempfile
import unittest
import zipfile
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any

from importing import SKIPPED, imported

try:
    import duckdb
    import openpyxl
    import xlsxwriter
except ImportError:
    print("DuckDB, openpyxl or XlsxWriter is missing")
    sys.exit(SKIPPED)

Rows = list[list[Any]]
TEN, LATER = datetime(2024, 3, 15, 10), datetime(2024, 3, 15, 10, 10, 0, 250000)
PLAIN: Rows = [["time", "t"], [TEN, 1.5], [LATER, 0.1234567890123456]]
POINTS = ["book t 2024-03-15T10:00:00Z 1.5", "book t 2024-03-15T10:10:00.25Z 0.1234567890123456"]


def saved(book: Any) -> bytes:
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def book_of(rows: Rows, **settings: Any) -> Any:
    book = openpyxl.Workbook(**settings)
    for row in rows:
        book.active.append(row)
    return book


def by_xlsxwriter(rows: Rows, top: int = 0, left: int = 0, **options: Any) -> bytes:
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"default_date_format": "dd/mm/yy"} | options) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(top + number, left, row)
    return out.getvalue()


def with_part(name: str, xml: str) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(by_xlsxwriter(PLAIN))) as old, zipfile.ZipFile(out, "w") as new:
        for part in old.namelist():
            new.writestr(part, xml if name in part else old.read(part))
    return out.getvalue()


class Workbooks(unittest.TestCase):
    def gives(self, data: bytes, points: list[str], *options: str) -> str:
        outcome = imported(data, *options, name="book.xlsx")
        self.assertEqual((outcome.code, [" ".join(point) for point in outcome.points]), (0, points), outcome.messages)
        return outcome.messages

    def refuses(self, data: bytes, words: str) -> None:
        outcome = imported(data, name="book.xlsx")
        self.assertEqual((outcome.code, outcome.points), (1, []), outcome.messages)
        self.assertIn(words, outcome.messages)

    def test_each_way_of_saving_gives_the_same_points(self) -> None:
        self.gives(saved(book_of(PLAIN)), POINTS)
        self.gives(saved(book_of(PLAIN, iso_dates=True)), POINTS)
        self.gives(by_xlsxwriter(PLAIN, top=4, left=2), POINTS)
        self.gives(by_xlsxwriter(PLAIN, date_1904=True, constant_memory=True), POINTS)
        self.assertEqual(len(imported(by_xlsxwriter(PLAIN), piped=True).points), 2)

    def test_number_format_tells_times_from_numbers(self) -> None:
        times = ["m/d/yy h:mm", "mm-dd-yy", "h:mm", "[$-407]d. mmmm yyyy;@", 'yyyy"年"m"月"', "mmm"]
        numbers = ['0.0" days"', "0.0 mm", "[Red]0.0\\h", "General\\ \\m", "0.00E+00", "_-* #,##0_-"]
        for of_times, of_numbers in zip(times, numbers, strict=True):
            book = book_of(PLAIN)
            for row in 2, 3:
                book.active.cell(row, 1).number_format = of_times
                book.active.cell(row, 2).number_format = of_numbers
            self.gives(saved(book), POINTS)

    def test_integers_keep_the_digits_that_the_file_has(self) -> None:
        with zipfile.ZipFile(io.BytesIO(by_xlsxwriter(PLAIN))) as book:
            sheet = book.read("xl/worksheets/sheet1.xml").decode()
        sheet = sheet.replace(">1.5<", ">18446744073709551615<").replace("0.1234567890123456", "9.007199254740994E+15")
        points = [
            "book t 2024-03-15T10:00:00Z 18446744073709551615",
            "book t 2024-03-15T10:10:00.25Z 9.007199254740994e+15",
        ]
        self.gives(with_part("sheet1.xml", sheet), points)

    def test_date_and_time_of_day_may_stand_apart(self) -> None:
        rows: Rows = [["Date", "Time", "t"], [datetime(2024, 3, 15), time(0), 1], [date(2024, 3, 15), time(10), 2]]
        for iso_dates in False, True:
            points = ["book t 2024-03-15T00:00:00Z 1", "book t 2024-03-15T10:00:00Z 2"]
            self.gives(saved(book_of(rows, iso_dates=iso_dates)), points)

    def test_elapsed_time_passes_a_day(self) -> None:
        rows: Rows = [["elapsed", "t"], [timedelta(hours=23), 1], [timedelta(hours=25), 2]]
        points = ["book t 2024-03-15T23:00:00Z 1", "book t 2024-03-16T01:00:00Z 2"]
        self.gives(saved(book_of(rows)), points, "--at", "2024-03-15")

    def test_errors_and_gaps_are_missing_and_booleans_are_numbers(self) -> None:
        rows: Rows = [["time", 'a\n"b"', "on", "c"], [TEN, "#N/A", True, 3], [], [LATER, 2, "#NAME?"]]
        points = ['book a "b" 2024-03-15T10:10:00.25Z 2', "book c 2024-03-15T10:00:00Z 3"]
        self.gives(saved(book_of(rows)), [*points, "book on 2024-03-15T10:00:00Z 1"])

    def test_prefixes_rich_text_and_cells_without_references(self) -> None:
        xml = """<x:worksheet xmlns:x="urn:x"><x:sheetData>
            <x:row><x:c t="s"><x:v>0</x:v></x:c><x:c t="inlineStr"><x:is><x:r><x:t>CO</x:t></x:r>
                <x:r><x:t>_x0032_</x:t></x:r><x:rPh><x:t>no</x:t></x:rPh></x:is></x:c></x:row>
            <x:row><x:c t="d"><x:v>2024-03-15T09:59:59.99999979</x:v></x:c>
                <x:c><x:f>0.1+0.2</x:f><x:v>3.0000000000000004E-1</x:v></x:c></x:row>
            </x:sheetData></x:worksheet>"""
        self.gives(with_part("sheet1.xml", xml), ["book CO2 2024-03-15T10:00:00Z 0.30000000000000004"])

    def test_formula_without_a_value_is_refused_unless_in_a_total(self) -> None:
        for save in by_xlsxwriter, lambda rows: saved(book_of(rows)):
            self.refuses(save([*PLAIN, [datetime(2024, 3, 16), "=B2*2"]]), "row 4, column 2: the formula")
            self.gives(save([*PLAIN, ["Total", "=SUM(B2:B3)"]]), POINTS)

    def test_merged_cells_name_columns_and_rows(self) -> None:
        book = book_of(
            [
                ["time", "station", "In", None, "Out"],
                [None, None, "t", "h", "t", "h"],
                [TEN, "north", 1, 2, 3, 4],
                [datetime(2024, 3, 16), None, 5],
            ]
        )
        for cells in "A1:A2", "B1:B2", "C1:D1", "E1:F1", "B3:B4":
            book.active.merge_cells(cells)
        points = [(tag, metric, value) for tag, metric, _, value in imported(saved(book), name="book.xlsx").points]
        expected = [("In h", "2"), ("In t", "1"), ("In t", "5"), ("Out h", "4"), ("Out t", "3")]
        self.assertEqual(points, [("north", *point) for point in expected])

    def test_line_in_a_message_is_the_row_of_the_sheet(self) -> None:
        rows: Rows = [["time", "t\nin °C"], *([TEN + timedelta(minutes=i), i] for i in range(20)), [], [LATER, "1x2y"]]
        self.refuses(by_xlsxwriter(rows, top=4, left=2), "book.xlsx/Sheet1: line 27, column 4")

    def test_decimal_commas_in_text_leave_numbers_alone(self) -> None:
        rows: Rows = [["time", "a", "b"], [TEN, "1,5", 1.234], [LATER, "2,5", 2]]
        outcome = imported(by_xlsxwriter(rows), name="book.xlsx")
        self.assertEqual([point[3] for point in outcome.points], ["1.5", "2.5", "1.234", "2"], outcome.messages)
        mixed = by_xlsxwriter([["time", "a"], [TEN, "1,5"], [LATER, "2,5"], [datetime(2024, 3, 16), 1.234]])
        self.refuses(mixed, "--decimal")
        outcome = imported(mixed, "--decimal", ",", name="book.xlsx")
        self.assertEqual([point[3] for point in outcome.points], ["1.5", "2.5", "1.234"], outcome.messages)

    def test_each_sheet_of_readings_has_its_own_tag(self) -> None:
        book = book_of([["Notes"], ["Started", TEN], ["Interval", 10]])
        for name, value in ("north", 1), ("south", 2), ("old", 3):
            sheet = book.create_sheet(name)
            sheet.append(["time", "t"])
            sheet.append([TEN, value])
        book["old"].sheet_state = "hidden"
        book.create_chartsheet("plot").add_chart(openpyxl.chart.LineChart())
        points = ["book/north t 2024-03-15T10:00:00Z 1", "book/south t 2024-03-15T10:00:00Z 2"]
        messages = self.gives(saved(book), points)
        for note in "'Sheet', which has no row", "'old', which is hidden", "'plot', which has no row":
            self.assertIn(note, messages)

    def test_hostile_xml_is_refused(self) -> None:
        self.refuses(with_part("sharedStrings", '<!DOCTYPE a [<!ENTITY b "c">]><sst>&b;</sst>'), "no entities")
        self.refuses(with_part("sharedStrings", "<sst><si><t>" + "a" * (2 << 20)), "limit of 1 MiB")
        self.refuses(with_part("sharedStrings", "<sst/>"), "a string that is missing")
        self.refuses(with_part("sheet1.xml", "<a>" * 1000000), "limit of 32 MiB")
        self.refuses(with_part("sheet1.xml", '<a><sheetData><row r="1"><c r="XFE1"/>'), "a cell is out of place")

    def test_other_workbooks_get_advice(self) -> None:
        out = io.BytesIO()
        with zipfile.ZipFile(out, "w") as document:
            document.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        self.refuses(out.getvalue(), "save it as .xlsx or CSV")
        self.refuses(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(512), "save it as .xlsx")

    def test_advice_on_parquet_works(self) -> None:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            duckdb.execute("COPY (SELECT TIMESTAMP '2024-03-15 10:00' AS time, 1.5 AS t) TO 'a.parquet'")
            refusal = imported(Path("a.parquet").read_bytes(), name="a.parquet").messages
            duckdb.execute(re.findall('duckdb -c "(.*)"', refusal)[0])
            converted = Path("a.csv").read_bytes()
        self.gives(converted, POINTS[:1])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[2:])
