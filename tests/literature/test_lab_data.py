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


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("Diet,Weight/ND,24/ND,26/HFD,40/HFD,42", "ND, mean 25 "),
        ("LPS,IL6/-,1/-,3/+,10/+,12", "-, mean 2 "),
        ("Mouse,Weight/a,10/b,14/Mean,12/STDEV,2.8/N,2/Max,14/p value,0.2", "Weight: mean 12 (SD 2.828, n = 2)"),
        ("Line,Mouse,Weight/WT,a,10/WT,b,14/WT,Mean,12/WT,SD,2.8", "Weight: mean 12 (SD 2.828, n = 2)"),
        ("Photoperiod,Leaves/LD,8/LD,10/SD,20/SD,22", "SD, mean 21 "),
        ("Health,Size/average,1/average,3/good,5/good,7", "average, mean 2 "),
        ("0 uM,100 uM/1.1,3.1/1.3,3.3", "100 uM: mean 3.2 "),
        (",1,2/A,0.1,0.5/B,0.3,0.7", "2: mean 0.6 "),
        ("Line,Size/WT,10/,12/KO,20/,40", "WT, mean 11 (SD 1.414, n = 2); KO, mean 30 "),
        ("Dose,Control,,,Drug,,/1,1,2,3,4,5,6/2,1,2,3,4,7,6", "Drug (F): mean 6 "),
        ("Mouse,Size/Control,/a,1/b,3/Treated,/c,5/d,7", "By section, Size: Control, mean 2 "),
        ("Sample,OD/WT,1/WT,3/KO,5/KO,7", "WT, mean 2 "),
        ("Tank,NO,Cell no./a,1,200/b,9,600", "Cell no.: mean 400 "),
        ("Treatment,Y/Vehicle,1/Vehicle,3/10 uM,5/10 uM,7/20 uM,8/20 uM,9", "10 uM, mean 6 "),
    ],
)
def test_layouts_from_the_bench(lines, expected):
    pieces, _ = read(write("t.csv", lines.replace("/", "\n")))

    assert any(expected in text for text in pieces), pieces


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
