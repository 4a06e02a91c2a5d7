"""CSVs as spreadsheets save them, and one number a line."""

import csv
import io
import random

import pytest

from support.formats import convert, figures, refusal


def samples(tailmark, text, *flags):
    return {row[0]: row[5] for row in figures(convert(tailmark, *flags, "-", input=text))}


@pytest.mark.parametrize("seed", range(24))
def test_any_spreadsheet_s_csv_reads_as_the_clean_one(tailmark, seed):
    chance = random.Random(seed)
    names = ["load", "a;b", 'say "hi", twice', "größe\tµ", "two\nlines"]
    rows = [(chance.choice(names), chance.randrange(1, 10**7)) for _ in range(12)] + [("load", 1234560), ("load", 500)]
    delimiter, comma, grouped = chance.choice(",;\t"), chance.random() < 0.5, chance.random() < 0.3

    def number(microseconds):
        text = f"{microseconds / 1000:{',' if grouped else ''}.3f}".rstrip("0").rstrip(".")
        return text.translate(str.maketrans(".,", ",.")) if comma else text

    out = io.StringIO()
    writer = csv.writer(out, delimiter=delimiter, quoting=chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    margin = [""] * chance.randrange(2)
    writer.writerows(chance.choice([[], [["Latency in ms", ""], ["Exported", "2026-03-01"], []], [["2026 results"]]]))
    header = chance.choice([["name", "time_ms"], ["NAME", "TIME_MS"], ["Name ", "Time (ms)"]])
    writer.writerow(margin + header + margin)
    for name, value in rows:
        writer.writerows([margin + [name, number(value)] + margin] + [["", ""]] * (chance.random() < 0.2))
    expected = {name: [value * 1000 for each, value in rows if each == name] for name, _ in rows}
    assert samples(tailmark, chance.choice(["", "\ufeff"]) + out.getvalue()) == expected


@pytest.mark.parametrize("text, expected", [
    ("sep=;\nname;time_us\na;3,618\n", [3618]),
    ("name;time_us\na;3.618\na;4.125\n", [3618, 4125]),
    ("name;time_us\na;1 234,5\n", [1234500]),
    ("time_us\n3,618\n0,5\n", [3618, 500]),
    ("name,time_ns\ncafé x,1\ncafe\u0301\xa0x,2\nTotal,3\n", [1, 2]),
    ("name,time_ns\na,1\nname,time_ns\na,2\n", [1, 2]),
    ("timestamp_ms,latency_ms\n1772400000000,2\n", [2e6]),
    ("# by name, in ms\nname,time_ns\na,1\n# a remark\n", [1]),
])
def test_readings(tailmark, text, expected):
    assert list(samples(tailmark, text).values()) == [expected]


def test_further_columns_are_metrics_or_parameters(tailmark):
    text = "name,param_size,peak_kib,time_ms,note\na,1,4,2,x\na,2,,3,y\n"
    assert [row[1:4] + row[5:] for row in figures(convert(tailmark, "-", input=text))] == [
        ({"size": "1"}, "time", "ns", [2e6]),
        ({"size": "1"}, "peak", "bytes", [4096]),
        ({"size": "2"}, "time", "ns", [3e6]),
    ]
    assert "'note' is not read" in tailmark("convert", "-", input=text).stderr


@pytest.mark.parametrize("text, cause", [
    ("name,time_ms\na,1\n\na,\n", "line 4: the value is empty"),
    ('name,time_ms\n"a\nb",1\na,-2\n', "line 4: '-2' is not a finite number"),
    ("name,value,unit\na,n/a,ms\na,2,ms\n", "line 2: 'n/a'"),
    ("value,unit\nn/a,ms\n2,ms\n", "line 2: 'n/a'"),
    ("name,time_ms\n-,ms\na,2\n", "line 2: 'ms'"),
    ("name,time_ms\na,#N/A\n", "line 2: '#N/A' is not a finite number"),
    ("name,time_ms\na,3,618\n", "line 2: the row has 3 cells"),
    ("name\ttime_ms\na\t3,618\n", "line 2: the comma in '3,618'"),
    ("name;time_ms\na;987,5\na;1.234\n", "line 3: the dot in '1.234'"),
    ("name;time_ms\na;987\na;1.234\n", "line 3: the dot in '1.234'"),
    ("name,time_ms\na,0\nb,1\na,0\n", "a: every sample is zero"),
    ("name,time_ms\n,1\n", "line 2: the name is empty"),
    ("name,time\na,1\n", "has no unit"),
    ("name,time_ms,time_ms\na,1,2\n", "two columns"),
    ("1\n2\n", "--unit"),
])
def test_refusals(tailmark, text, cause):
    assert cause in refusal(tailmark, "-", input=text)


@pytest.mark.parametrize("text, cause", [
    ("3,618\n", "line 1: the comma"), ("1\nnan\n", "line 2: 'nan'"), ("1\n0x10\n", "line 2: '0x10'"),
    ("1\n2 3\n", "line 2: '2 3'"), ("0\n0\n", "every sample is zero"), ("1\ntime\n2\n", "line 2: 'time'"),
])
def test_refusals_of_one_number_a_line(tailmark, text, cause):
    assert cause in refusal(tailmark, "--unit", "ms", "-", input=text)


def test_numbers_take_their_name_from_the_flag(tailmark):
    assert samples(tailmark, "2\n", "--unit", "us", "--name", "login") == {"login": [2000]}


def test_a_legacy_encoding_is_refused_and_not_garbled(tailmark, tmp_path):
    (tmp_path / "old.csv").write_bytes("name,time_ms\ngröße,1\n".encode("cp1252"))
    assert "old.csv: line 2: the text is not UTF-8" in refusal(tailmark, "old.csv")


def test_a_statistic_is_never_taken_for_calls_or_for_the_time(tailmark):
    def read(text):
        [run] = convert(tailmark, "-", input=text)
        return {result["metric"]: (result.get("sample_kind"), result.get("samples"), result.get("value"))
                for result in run["results"]}

    assert read("name,stddev_ns,Mean (ns),max_rss_bytes\na,1,30,512\n") == {
        "time": ("batch_mean", [30], None), "stddev": (None, None, 1), "max_rss": ("call", [512], None)}
    assert read("name,max_ns,median_ns\na,90,30\n") == {"time": (None, None, 30), "max": (None, None, 90)}
    assert read("name,p99_ns\na,90\n") == {"time": ("percentiles", None, None)}
    assert read("name,time,time_unit\na,2,us\n") == {"time": ("call", [2000], None)}


@pytest.mark.parametrize("title, good, bad", [("Status", "OK", "FAILED"), ("success", "true", "false"),
                                              ("exit_code", "0", "137")])
def test_a_failed_row_is_no_sample(tailmark, title, good, bad):
    done = tailmark("convert", "-", input=f"name,time_ns,{title}\na,9,{good}\na,1,{bad}\nb,,{bad}\n")
    assert '"samples":[9]' in done.stdout and '"b"' not in done.stdout
    assert f"left out part of a: calls failed, as on line 3 ({bad})" in done.stderr and "left out b" in done.stderr
