import numpy as np
import pytest

from flexreg_lab.questions import Assignment, Close, QuestionError, Sheet, attempt, judge

count, letter, missing_value = 1000, "b", float("nan")


def double(x):
    return 2 * x


def noisy(x):
    return x + np.random.default_rng().normal()


def flat(x):
    return 1.0


def total(x):
    return np.cumsum(x)[-1]


def sample(rng, n):
    return {"x": rng.normal(size=n)}


class Homemade(Close):
    pass


def declared(seed=0, name="double", **settings):
    assignment = Assignment("test")
    assignment.seed = seed
    assignment.build(name, **{"points": 1, "inputs": sample} | settings)
    return assignment.questions[name]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"name": "noisy"}, "fails its own check"),
        ({"name": "total", "forbid": ["numpy.cumsum"]}, "fails its own check"),
        ({"name": "flat"}, "a constant answer would pass"),
        ({"name": "absent"}, "no cell above defines it"),
        ({"name": "count"}, "not a function"),
        ({"name": double}, "`double`: its name must be"),
        ({"mistakes": {"Same.": lambda x: x + x}}, "'Same.' cannot be told from the right answer"),
        ({"mistakes": {"A.": lambda x: x, "B.": lambda x: +x}}, "'B.' cannot be told from 'A.'"),
        ({"mistakes": {"Broken.": lambda x: x[99]}}, "'Broken.' gives no result: IndexError"),
        ({"inputs": lambda rng, n: {"y": n}}, r"a dict with the keys \['x'\]"),
        ({"inputs": lambda rng, n: {"x": len}}, "not numbers"),
        ({"points": 0}, "above 0"),
        ({"hints": "One hint."}, "`hints` must be a list"),
        ({"forbid": ["numpy.no_such_routine"]}, "cannot be forbidden"),
        ({"forbid": ["numpy.multiply"]}, "cannot be seen from Python"),
        ({"plot_against": "y"}, "`plot_against` must be one of"),
        ({"name": "total", "plot_against": "x"}, "one number for each row"),
        ({"compare": Homemade()}, "as data"),
    ],
)
def test_a_faulty_function_question_is_refused(settings, words):
    with pytest.raises(QuestionError, match=words):
        declared(**settings)


def test_other_faulty_questions_are_refused():
    assignment = Assignment("test")
    with pytest.raises(QuestionError, match="not one of its options"):
        assignment.predict("letter", points=1, options={"a": "No.", "c": "No."})
    with pytest.raises(QuestionError, match="NaN"):
        assignment.use("missing_value", points=1)
    with pytest.raises(QuestionError, match="marking scheme"):
        assignment.explain("why", points=1, scheme=[])
    with pytest.raises(QuestionError, match="only letters"):
        Assignment("../week 1")


def test_inputs_depend_on_the_seed_alone():
    assert declared(seed=5).task == declared(seed=5).task != declared(seed=6).task


def test_more_cases_are_drawn_until_a_rare_mistake_shows():
    mistakes = {"Rare.": lambda x: 2 * np.minimum(x, 2)}
    questions = [declared(seed, sizes=[4, 5], mistakes=mistakes) for seed in range(5)]
    assert {len(question.cases) for question in questions} >= {3}
    for question in questions:
        assert judge(question, attempt(question.task, {"double": mistakes["Rare."]})).mistake


def test_a_count_must_be_exact():
    assignment = Assignment("test")
    assignment.use("count", points=1)
    question = assignment.questions["count"]
    marks = [judge(question, attempt(question.task, {"count": n})).marks for n in (1000.0, 1001)]
    assert marks == [1, 0]


def test_practice_data_has_a_version_and_notices_damage():
    sheet = Sheet("test", (declared(compare=Close(atol=0.1), hints=["Twice."]),))
    again = Sheet.unpack(sheet.pack())
    assert again.pack() == sheet.pack()
    assert again.questions[0].compare == Close(atol=0.1)
    with pytest.raises(QuestionError, match="newer flexreg-lab"):
        Sheet.from_data(sheet.to_data() | {"format": 2})
    with pytest.raises(QuestionError, match="damaged"):
        Sheet.unpack(sheet.pack()[:-40])
