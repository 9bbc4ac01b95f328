import io
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import regretless as rg

VALUES = np.array([[1234.5, -0.25], [2.0, 3.5], [0.125, 1e6]])
CLEAN = "day,é,b\n2024-01-01,1234.5,-0.25\n2024-01-02,2,3.5\n2024-01-03,0.125,1e6\n"
GERMAN = "day;é;b\n01.01.2024;1.234,5;-0,25\n02.01.2024;2;3,5\n03.01.2024;0,125;1.000.000\n"
SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "decimal commas": GERMAN,
    "thousands": CLEAN.replace("1234.5", '"1,234.50"').replace("1e6", "1 000 000"),
    "accounting": CLEAN.replace("-0.25", "(0.25)")
    .replace("3.5", "$3.50")
    .replace("0.125", "12.5%"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "title": "Latency, by region\n\n" + CLEAN,
    "padded title": "Report;;\nMade;2024;\n;;\n" + GERMAN,
    "blank rows": CLEAN.replace("\n2024-01-02", "\n\n,,\n  \n2024-01-02") + "\n\n",
    "padding": CLEAN.replace(",", " , "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "footer": CLEAN + "Total,1236.625,1000003.25\nSource: a survey\n",
    "newest first": "\n".join([CLEAN.splitlines()[0], *CLEAN.splitlines()[:0:-1]]),
    "quoted": '"' + CLEAN[:-1].replace(",", '","').replace("\n", '"\n"') + '"',
    "padded quotes": CLEAN.replace("1234.5", ' "1,234.5" '),
    "a line break in a cell": CLEAN.replace("2024-01-02", '"2 January,\nlate"'),
    "a stray quotation mark": CLEAN.replace("2024-01-02", '5" of snow'),
    "a control character": CLEAN.replace("2024-01-02", "day\x1etwo"),
    "empty cells at the end": CLEAN.replace("3.5", "3.5,,, "),
    "an index": ",é,b\n0,1234.5,-0.25\n1,2,3.5\n2,0.125,1e6\n",
    "a header that comes again": CLEAN.replace("2024-01-03", "day,é,b\n2024-01-03"),
    "a second section": CLEAN + "\nBy region\nday,é,b\n2024-01-01,7,8\n",
    "a header of two rows": "kind,load,load\n" + CLEAN,
    "shuffled": "\n".join(CLEAN.splitlines()[i] for i in (0, 2, 3, 1)),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "a long cell": CLEAN.replace("b\n", "b,note\n")
    .replace("3.5", f'3.5,"{"x," * 1_500_000}"')
    .replace("-0.25", "-0.25,a")
    .replace("1e6", "1e6,c"),
    "a year": "Year,é,b\n2001,1234.5,-0.25\n2002,2,3.5\n2003,0.125,1e6\n",
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it(content, write):
    sheet = rg.read_table(write(content))
    assert sheet.choose() == ["é", "b"]
    assert_array_equal(sheet.numbers(), VALUES)
    assert_array_equal(sheet.numbers([" B"]), VALUES[:, 1:])


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ("1,2\n3,4\n", [[1, 2], [3, 4]]),
        ("y\n0,5\n1,25\n", [[0.5], [1.25]]),
        ("0.5\n1.5\n", [[0.5], [1.5]]),
        ("1,\n3,4\n5,6\n", [[1, np.nan], [3, 4], [5, 6]]),
        ("0,1\n0.5,0.25\n", [[0.5, 0.25]]),
        ("a,b\nNA,1\n-,#N/A\n2,\n", [[np.nan, 1], [np.nan, np.nan], [2, np.nan]]),
        ("date,0.1,0.9\n2024-01-01,1,2\n2024-01-02,3,4\n", [[1, 2], [3, 4]]),
    ],
)
def test_headers_and_gaps(content, values, write):
    assert_array_equal(rg.read_table(write(content)).numbers(gaps=True), values)


def test_parquet_workbooks_and_standard_input(tmp_path):
    frame = pd.read_csv(io.StringIO(CLEAN), parse_dates=["day"])
    frame.to_excel(tmp_path / "a.xlsx", index=False, startrow=2)
    pl.read_csv(CLEAN.encode()).write_parquet(tmp_path / "a[1].parquet")
    for name in "a.xlsx", "a[1].parquet":
        sheet = rg.read_table(tmp_path / name)
        assert_array_equal(sheet.numbers(), VALUES)
        assert sheet.texts("day")[0].startswith("2024-01-01")
    source = "import regretless; print(regretless.read_table('-').numbers().sum())"
    printed = subprocess.check_output([sys.executable, "-c", source], input=GERMAN.encode())
    assert float(printed) == VALUES.sum()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a,b\n1,2\n\n3,oops\n", r"line 4 \(row 2\), column 'b': 'oops' is not a number"),
        ("a,b\noops,2\n3,4\n5,6\n", r"line 2 \(row 1\), column 'a': 'oops'"),
        ("a,b\n" + "1,2\n" * 90_000 + "3,x\n", "line 90002"),
        ("a,b\n1,12 ms\n2,13 ms\n", "'12 ms' is not a number"),
        ("a,b\n1,inf\n2,3\n", "'inf' is not a number"),
        ("a,b\n1,2\n3,\n", "column 'b': the value is missing"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "line 3 has more"),
        ("a,b\n1,2\n3,4,,5\n6,7\n", "line 3 has more"),
        ('a,b\n"x\ny",2\nz,3\nz,oops\n', r"line 5 \(row 3\)"),
        ('a,b\n1,2\n1,2\n3,"4\n5,6\n', "line 4 has a quotation mark that is never closed"),
        ("a;b\n1,234;2\n5,678;3\n", "--decimal"),
        ("a,a\n1,2\n", "two columns are named 'a'"),
        ("a,b\n", "no rows"),
        ("", "no table"),
        (bytes(range(256)), "not text"),
        (b"PK\x03\x04 broken", "workbook"),
        (",".join(["1"] * 50_001), "limit"),
    ],
    ids=range(17),
)
def test_what_is_wrong_is_named(content, cause, write):
    with pytest.raises(rg.TableError, match=cause):
        rg.read_table(write(content)).numbers()


def test_quoted_line_breaks_throughout_a_long_file(write):
    labels = [f"day {i},\n{'late ' * (i % 7)}shift" for i in range(40_000)]
    frame = pd.DataFrame({"note": labels, "a": np.arange(40_000) / 8})
    sheet = rg.read_table(write(frame.to_csv(index=False)))
    assert_array_equal(sheet.numbers()[:, 0], frame["a"])
    assert sheet.texts("note") == [label.replace("\n", " ") for label in labels]


def test_an_option_settles_what_is_ambiguous(write):
    path = write("a;b\n1,234;2\n")
    assert rg.read_table(path, decimal=",").numbers()[0, 0] == 1.234
    assert rg.read_table(path, decimal=".").numbers()[0, 0] == 1234


def test_a_real_download(data):
    path = data / "as_saved/smard_load_forecast_2024.csv"
    expected = pd.read_csv(path, sep=";", decimal=",", thousands=".", na_values="-").iloc[:, 2:]
    assert_array_equal(rg.read_table(path).numbers(gaps=True), expected)


@pytest.mark.parametrize("padding", [0, 2**18 - 9, 2**22 - 9])
def test_utf_8_is_read_as_written(padding, write):
    text = "Δt,σ,note\n1.5,2," + "x" * padding + "é" * 9 + "\n2.5,3,ü\n"  # noqa: RUF001
    table = rg.read_table(write(text.encode()))
    assert table.names[:2] == text.split(",")[:2]
    assert table.texts("note")[1] == "ü"


def test_a_line_past_the_limit(write):
    with pytest.raises(rg.TableError, match="limit of 8 MB"):
        rg.read_table(write("a,b\n" + "1,2\n" * 99_999 + "1," + "x" * 2**25 + "\n1,2\n"))


def test_marks_for_a_gap(write, tmp_path):
    path = write("a,b\n1.5,2\nk.A.,#DIV/0!\n-99.99,4\n")
    expected = [[1.5, 2], [np.nan, np.nan], [np.nan, 4]]
    assert_array_equal(rg.read_table(path, missing=["K.A.", -99.99]).numbers(gaps=True), expected)
    with pytest.raises(rg.TableError, match="--missing"):
        rg.read_table(path).numbers(gaps=True)


def test_a_folder_s_name_is_not_a_column(tmp_path):
    (folder := tmp_path / "us=1").mkdir()
    pl.DataFrame({"us": [0.5, 0.25], "eu": [2.0, 3.0]}).write_parquet(folder / "a.parquet")
    assert_array_equal(rg.read_table(folder / "a.parquet").numbers(), [[0.5, 2], [0.25, 3]])


def test_a_row_of_marks_after_an_empty_day_is_no_second_section(write):
    path = write(
        "day,a,b\n1 Jan 2024,1,2\n2 Jan 2024,,\n3 Jan 2024,x,x\n4 Jan 2024,3,4\n5 Jan 2024,5,6\n"
    )
    with pytest.raises(rg.TableError, match="'x' is not a number"):
        rg.read_table(path).numbers(gaps=True)
