import base64

import pytest
from classroom import row_for, worked

from flexreg_lab.teaching.marking.results import Part, Result, Work
from flexreg_lab.teaching.pages.pages import answers_page, feedback_page, report_page
from flexreg_lab.teaching.pages.summary import summarise
from flexreg_lab.teaching.pages.text import markdown

HOSTILE = '"></pre></title><script>window.ran = 1</script><img src=x onerror="window.ran = 1">'
WRITTEN = [
    HOSTILE,
    "[link](javascript:window.ran=1) ![picture](https://example.invalid/a.png)",
    "![vector](data:image/svg+xml;base64," + base64.b64encode(HOSTILE.encode()).decode() + ")",
    rf"$\text{{{HOSTILE}}}$",
    r"$\href{javascript:window.ran=1}{x}$ $\style{position:fixed}{x}$",
    "$$" + " + ".join(["x_i^2"] * 80) + "$$",
    "```\n" + "wide " * 80 + "\n```",
]


@pytest.fixture(scope="module")
def pages(tmp_path_factory, scheme):
    row = row_for(HOSTILE, score=0, written=HOSTILE, mistake=HOSTILE)
    row.notes, row.file, row.written[0].comment = [HOSTILE], HOSTILE, HOSTILE
    parts = [
        Part("centre", "1. Centring", 7, "wrong", message=HOSTILE, detail=HOSTILE),
        Part("why", "2. Why?", 3, "manual", written="\n\n".join(WRITTEN)),
    ]
    shown = [["text", HOSTILE], ["error", HOSTILE]]
    result = Result(parts, [Work(3, HOSTILE, "1. Centring", shown)], [])
    made = {
        "feedback": feedback_page(row, result),
        "report": report_page([row, row_for("B")]),
        "written": answers_page([row], {"homework": scheme.sheet}, lambda row: result),
    }
    folder = tmp_path_factory.mktemp("pages")
    for name, pieces in made.items():
        (folder / f"{name}.html").write_text("".join(pieces))
    return folder


@pytest.mark.parametrize("name", ["feedback", "report", "written"])
def test_students_text_stays_text_and_the_page_fits_a_phone(pages, page, name):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((pages / f"{name}.html").as_uri())
    assert HOSTILE in page.inner_text("main")
    assert page.evaluate("window.ran") is None
    assert page.locator("script, [onerror], [src], [href^=javascript], math [style]").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.problems == []


def test_a_notebooks_own_html_and_scripts_never_reach_the_page(mark, released):
    cell = """
from IPython.display import HTML, SVG, Javascript
tag = "<scr" + "ipt>1</scr" + "ipt>"
display(HTML(tag), Javascript("1"), SVG(f"<svg>{tag}</svg>"))
display({"image/png": '"' + tag}, raw=True)"""
    result = mark(worked(released, [cell]))
    row = row_for("A")
    html = "".join(feedback_page(row, result))
    assert "IPython.core.display.HTML object" in html
    assert "<script" not in html and "<svg" not in html and "<img" not in html


def test_written_answers_stand_under_their_model_answer(pages):
    html = (pages / "written.html").read_text()
    assert html.index("The model answer") < html.index("expands the sum") < html.index("<article")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"$\frac{a}{b}$", "<mfrac>"),
        ("$a < b$", "<mo>&lt;</mo>"),
        (r"$$\begin{aligned} a &= b \\ &= c \end{aligned}$$", "<mtable"),
        pytest.param("<" * 10**6, "&lt;\n[The rest is left out.]", id="endless"),
        (r"$x^$", "<code>x^</code>"),
        ("a < b and **c**", "a &lt; b and <strong>c</strong>"),
        ("![my working](data:image/png;base64,QUJD)", '<img src="data:image/png;base64,QUJD"'),
    ],
)
def test_markdown_and_maths_are_typeset(text, expected):
    assert expected in markdown(text)


def test_the_class_figures_leave_out_what_could_not_be_marked():
    rows = [
        row_for("A", score=score, mistake=why) for score, why in [(0, "x"), (2.5, "y"), (2, "y")]
    ]
    rows += [row_for("B"), row_for("C", score=0, status="corrupt")]
    rows[0].marks.insert(0, row_for("easy").marks[0])
    rows[0].marks[0].name, rows[0].marks[0].points, rows[0].marks[0].marks = "easy", 0, 0
    (summary,) = summarise(rows)
    assert (summary.mean, summary.quartiles[1]) == (11.5 / 4, 2.25)
    assert {band: n for band, n in summary.spread if n} == {"0": 1, "2": 2, "7": 1}
    assert [(q.about.name, q.share("correct")) for q in summary.questions] == [
        ("centre", 0.25),
        ("easy", 1),
    ]
    assert summary.mistakes == [(("centre", "y"), 2), (("centre", "x"), 1)]
    html = "".join(report_page(rows))
    assert html.index("<code>centre</code>") < html.index("<code>easy</code>")


def test_the_top_band_reaches_a_fractional_maximum():
    row = row_for("A", score=6.5)
    row.marks[0].points = 6.5
    assert summarise([row])[0].spread[-1] == ("6–6.5", 1)


def test_maths_in_a_comment_is_typeset():
    row = row_for("A")
    row.written[0].comment = r"Not $\frac{a}{b}$."
    parts = [Part(mark.name, mark.title, mark.points, mark.status) for mark in row.marks]
    assert "<mfrac>" in "".join(feedback_page(row, Result(parts, [], [])))
