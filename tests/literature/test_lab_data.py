import pytest

from coscientist import InputError
from coscientist.literature.lab_data import read_lab_data
from tests.papers import workbook, write

CLEAN = "tank,treatment,growth\nA1,shade,1.5\nA2,shade,2.5\nB1,sun,-0.5\nB2,sun,1000.5\n"
SUMMARY = "By treatment, growth: shade, mean 2 (SD 0.7071, n = 2); sun, mean 500 (SD 707.8, n = 2)."


def read(path):
    data = read_lab_data(path)
    return {piece.text: piece.location for piece in data.documents[0].body}, "\n".join(data.readings)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ",").replace("1000", "1.000"),
        CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("-", "−").replace("1000.5", '"1,000.5"'),
        f"Tank trial,,\n,,\n{CLEAN},,\nTotal,,1004\n* weighed after two weeks,,\n",
        CLEAN + "B3,sun,n/a\n",
        CLEAN.replace("A2,shade", "A2,SHADE").replace("B2,sun", "B2,sun."),
    ],
)
def test_a_table_gives_the_same_summary_however_it_was_saved(content):
    pieces, _ = read(write("growth.csv", content))

    assert any(text.startswith(SUMMARY) for text in pieces)


def test_rows_are_cited_as_the_spreadsheet_numbers_them():
    rows = [["Tank trial"], [], ["treatment", "growth"], ["shade", 1.5], ["sun", 0.25]]
    pieces, reading = read(workbook("lab.xlsx", May=rows, June=[["dose"], [3], [4]]))

    assert pieces["treatment: sun; growth: 0.25"] == "May, row 5"
    assert pieces["dose: 4"] == "June, row 3"
    assert "sheet May, column names in row 3, 2 observations in rows 4-5" in reading


def test_a_cell_that_is_no_number_is_named_and_left_out_of_the_mean():
    _, reading = read(write("t.csv", "name,level\na,1\nb,3\nc,<0.1\n"))

    assert "level: mean 2 " in reading and "such as '<0.1' in row 4" in reading


def test_other_spellings_of_a_group_are_reported_and_genotypes_stay_apart():
    _, reading = read(write("t.csv", "light,type,date,size\nsun,AABB,45356,1\nSun,aabb,45357,2\nsun,AaBb,45358,3\n"))

    assert "'Sun' as 'sun'" in reading and "AABB (1), aabb (1), AaBb (1)" in reading and "date: labels" in reading


def test_mixed_units_are_not_averaged():
    assert "mean" not in read(write("t.csv", "name,mass\na,1 g\nb,300 mg\n"))[1]


def test_prose_is_read_as_notes():
    pieces, reading = read(write("notes.txt", "In May, the shaded tanks grew.\nIn June, they did not.\n"))

    assert "read as notes" in reading and len(pieces) == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('name,count\na,"1,234"\nb,7\n', "'1,234' in row 2, column count"),
        ("name,count\na,1\nb,2,5\nc,3\n", "row 3 has 3 cells"),
        ("name,count\n", "no rows of observations"),
        ('name,count\n"a,1\nb,2\n', "quotation mark"),
    ],
)
def test_a_table_that_cannot_be_read_with_certainty_is_refused(content, message):
    with pytest.raises(InputError, match=message):
        read(write("t.csv", content))
