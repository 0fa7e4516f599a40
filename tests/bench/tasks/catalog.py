"""The tasks that Tine is tuned on. A change here changes every figure, so keep it apart from changes to Tine."""

from tasks.actions import Change, Rename, Run, Search, Task, Turn, View

CLICK = "click-8.1.7"
ITERTOOLS = "more-itertools-10.5.0"
FIRST_COMMIT = "Import the released sources"
TYPES = "src/click/types.py"
UTILS = "src/click/utils.py"
RECIPES = "more_itertools/recipes.py"


def pytest(target: str, *facts: str, slow: bool = False) -> Run:
    """With no facts given, the tests pass."""
    command = f"python -m pytest {target}".strip()
    brief = f"{command} -q --tb=short 2>&1 | tail -{30 if facts else 3}"
    return Run(command, facts or (" passed",), brief, slow=slow)


def unittest(case: str, *facts: str) -> Run:
    command = f"python -m unittest tests.test_recipes.{case}"
    return Run(command, facts or ("OK",), f"{command} 2>&1 | tail -{30 if facts else 3}")


def commit(message: str) -> Run:
    return Run(f'git commit -am "{message}"', (message,), again="git log -1 --oneline")


def undo(fault: Change) -> Change:
    return Change(fault.path, fault.new, fault.old)


def fix() -> Task:
    fault = Change(UTILS, "if total_length > max_length:", "if total_length >= max_length:")
    message = "Keep short help that fits exactly"
    turn = Turn(
        "Short help is cut off even when it fits exactly. tests/test_utils.py shows it. Fix that and commit.",
        [
            [
                pytest("tests/test_utils.py -k short_help", "test_make_default_short_help", "AssertionError"),
                Search("def .*short_help", "src"),
                Run("git log --oneline -3", (FIRST_COMMIT,), only_looks=True),
            ],
            [View(UTILS, "make_default_short_help")],
            [undo(fault), pytest("tests/test_utils.py -k short_help")],
            [commit(message)],
        ],
        "The length check used >= where it needed >. I fixed it, the tests pass, and it is committed.",
    )
    check = f"python -m pytest -q tests/test_utils.py -k short_help && git log -1 | grep -q '{message}'"
    return Task("fix", CLICK, [turn], check, faults=(fault,))


DURATION_TYPE = """class DurationParamType(ParamType):
    name = "duration"
    units = {"s": 1, "m": 60, "h": 3600}

    def convert(
        self, value: t.Any, param: t.Optional["Parameter"], ctx: t.Optional["Context"]
    ) -> t.Any:
        if isinstance(value, int):
            return value

        try:
            return int(value[:-1]) * self.units[value[-1:]]
        except (KeyError, ValueError):
            self.fail(
                _("{value!r} is not a valid duration.").format(value=value), param, ctx
            )


"""
DURATION_TEST = """def test_duration():
    assert click.DURATION.convert("2m", None, None) == 120

    with pytest.raises(click.BadParameter):
        click.DURATION.convert("soon", None, None)


"""


def insert_before(path: str, line: str, text: str) -> Change:
    return Change(path, line, text + line)


def feature() -> Task:
    export = "from .types import DURATION as DURATION\n"
    turn = Turn(
        "Add a click.DURATION parameter type that turns 30s, 2m or 1h into seconds. Model it on UUID, with docs and a"
        " test in tests/test_types.py.",
        [
            [
                Search("UUID", "src"),
                Search("UUID", "docs"),
                Run("cat tox.ini", ("pytest",), brief="grep commands tox.ini", only_looks=True),
            ],
            [View(TYPES, "UUIDParameterType"), View("tests/test_types.py", "test_float_range_no_clamp_open")],
            [
                insert_before(TYPES, "class UUIDParameterType(ParamType):", DURATION_TYPE),
                Change(
                    TYPES,
                    "UUID = UUIDParameterType()",
                    "UUID = UUIDParameterType()\n\n#: A duration such as ``2m``, in seconds.\n"
                    "DURATION = DurationParamType()",
                ),
                insert_before("src/click/__init__.py", "from .types import UUID as UUID", export),
                insert_before("docs/api.rst", ".. autodata:: UUID", ".. autodata:: DURATION\n\n"),
                insert_before("tests/test_types.py", "def test_float_range_no_clamp_open():", DURATION_TEST),
                pytest("tests/test_types.py -k duration"),
            ],
        ],
        "I added click.DURATION, exported it, listed it in the API docs and gave it a test, which passes.",
    )
    return Task("feature", CLICK, [turn], "python -m pytest -q tests/test_types.py::test_duration")


def rename() -> Task:
    turn = Turn(
        "Rename split_opt to split_prefix everywhere, and run the parser, option and formatting tests.",
        [
            [Search("split_opt", ".")],
            [
                Rename("split_opt", "split_prefix", "src"),
                pytest("tests/test_parser.py tests/test_options.py tests/test_formatting.py"),
            ],
        ],
        "I renamed it in parser.py, core.py and formatting.py. The tests pass.",
    )
    return Task("rename", CLICK, [turn], "! git grep -q split_opt && python -m pytest -q tests/test_parser.py")


CHECK_SCRIPT = """#!/bin/sh
status=0
python -m pytest -v --color=yes tests/test_basic.py tests/test_options.py tests/test_arguments.py || status=1
PYTHONPYCACHEPREFIX=$TMPDIR python -m compileall -f src tests examples || status=1
echo "check ended with status $status"
exit $status
"""


def noisy_failure() -> Task:
    fault = Change(TYPES, '"no", "n", "off"}', '"no", "n", "of"}')
    failed = ("test_boolean_conversion[off-False]", "1 failed")
    turn = Turn(
        "`sh check.sh` fails in CI. Find out why and fix it.",
        [
            [Run("sh check.sh", failed, "sh check.sh 2>&1 | grep -iE 'failed|error|status' | tail -30")],
            [View("tests/test_basic.py", "test_boolean_conversion"), Search("class Bool", "src")],
            [View(TYPES, "BoolParamType")],
            [undo(fault), Run("sh check.sh", ("ended with status 0",), "sh check.sh 2>&1 | tail -1")],
        ],
        'BoolParamType had "of" for "off". With that fixed, check.sh passes.',
    )
    check = "python -m pytest -q tests/test_basic.py -k boolean"
    return Task("noisy-failure", CLICK, [turn], check, faults=(fault,), files=(("check.sh", CHECK_SCRIPT),))


SOAK_TEST = """import time

from more_itertools import ncycles


def test_soak():
    time.sleep(5)
    assert list(ncycles(iter("ab"), 2)) == list("abab")
"""


def slow_test() -> Task:
    """The test outlasts the default timeout, which is cut from two minutes to three seconds."""
    fault = Change(RECIPES, "repeat(tuple(iterable), n)", "repeat(iterable, n)")
    turn = Turn(
        "The slow test in tests/test_soak.py fails at night. Fix the cause.",
        [
            [pytest("tests/test_soak.py", "1 failed", "ncycles", slow=True)],
            [View(RECIPES, "ncycles")],
            [undo(fault), pytest("tests/test_soak.py", slow=True)],
        ],
        "ncycles used up an iterator in its first cycle. It now copies it, and the test passes.",
    )
    files = (("tests/test_soak.py", SOAK_TEST),)
    check = unittest("NcyclesTests").command + " && grep -qF 'repeat(tuple(iterable), n)' " + RECIPES
    return Task("slow-test", ITERTOOLS, [turn], check, faults=(fault,), files=files, timeout_ms=3000)


def outside_edit() -> Task:
    path = "src/click/formatting.py"
    look = View(path, "join_options")
    tests = pytest("tests/test_formatting.py")
    first = Turn(
        f"In {path}, make join_options sort with itemgetter.",
        [
            [look, Search("^import|^from", path)],
            [
                insert_before(path, "from gettext import gettext as _", "from operator import itemgetter\n"),
                Change(path, "rv.sort(key=lambda x: x[0])", "rv.sort(key=itemgetter(0))"),
                tests,
            ],
        ],
        "It sorts with itemgetter(0) now, and the tests pass.",
    )
    theirs = Change(path, '", ".join(x[1] for x in rv)', '", ".join(entry[1] for entry in rv)')
    second = Turn(
        "I touched that function myself. Now use itemgetter in its last line too.",
        [[look], [Change(path, theirs.new, '", ".join(map(itemgetter(1), rv))'), tests]],
        "The last line uses itemgetter(1) now, and the tests pass.",
        pause_seconds=120,
        outside=(theirs,),
    )
    return Task("outside-edit", CLICK, [first, second], f"grep -qF 'itemgetter(1)' {path} && {tests.command}")


def small_window() -> Task:
    """The modules together are larger than the window."""
    modules = ["utils", "types", "termui", "_termui_impl", "decorators", "parser", "shell_completion", "_compat"]
    turns = [
        Turn(
            f"Review all of src/click/{module}.py for code that only Python 2 needed.",
            [[View(f"src/click/{module}.py")]],
            f"I read {module}.py to its end. Nothing in it is there only for Python 2.",
        )
        for module in modules
    ]
    wording = Change(UTILS, "Returns a condensed version of help string.", "Shorten help text to one line.")
    last = Turn(
        "Back in utils.py, give make_default_short_help a clearer docstring.",
        [[View(UTILS, "make_default_short_help")], [wording, pytest("tests/test_utils.py -k short_help")]],
        "I reworded the docstring, and the tests pass.",
    )
    return Task("small-window", CLICK, [*turns, last], f"grep -q '{wording.new}' {UTILS}", window=48_000)


# The function, its tests, its right code, the fault, and the user's pause before asking.
RECIPE_FAULTS = [
    ("take", "TakeTests", "list(islice(iterable, n))", "list(islice(iterable, 1, n))", 0),
    ("tabulate", "TabulateTests", "map(function, count(start))", "map(function, count(start + 1))", 40),
    ("tail", "TailTests", "iter(deque(iterable, maxlen=n))", "iter(deque(iterable, maxlen=n + 1))", 90),
    ("nth", "NthTests", "islice(iterable, n, None), default)", "islice(iterable, n + 1, None), default)", 20),
    ("quantify", "QuantifyTests", "sum(map(pred, iterable))", "len(list(map(pred, iterable)))", 420),
    ("pad_none", "PadnoneTests", "chain(iterable, repeat(None))", "chain(iterable, repeat(False))", 60),
    ("ncycles", "NcyclesTests", "repeat(tuple(iterable), n)", "repeat(tuple(iterable), n + 1)", 30),
    ("dotproduct", "DotproductTests", "map(operator.mul, vec1, vec2))", "map(operator.add, vec1, vec2))", 150),
    ("flatten", "FlattenTests", "chain.from_iterable(listOfLists)", "chain(listOfLists)", 900),
    ("repeatfunc", "RepeatfuncTests", "repeat(args, times))", "repeat(args, times + 1))", 45),
    ("powerset", "PowersetTests", "for r in range(len(s) + 1))", "for r in range(len(s)))", 25),
    ("first_true", "FirstTrueTests", "next(filter(pred, iterable), default)", "next(iter(iterable), default)", 200),
    ("prepend", "PrependTests", "chain([value], iterator)", "chain(iterator, [value])", 4500),
    ("triplewise", "TriplewiseTests", "return zip(t1, t2, t3)", "return zip(t1, t3, t2)", 35),
    ("subslices", "SubslicesTests", "repeat(seq), slices)", "repeat(seq, 2), slices)", 80),
    ("polynomial_from_roots", "PolynomialFromRootsTests", "factors, [1]))", "factors, [-1]))", 600),
    ("reshape", "ReshapeTests", "from_iterable(matrix), cols)", "from_iterable(matrix), cols + 1)", 50),
    ("sum_of_squares", "SumOfSquaresTests", "return _sumprod(*tee(it))", "return sum(it, 0)", 15),
    (
        "polynomial_derivative",
        "PolynomialDerivativeTests",
        "mul, coefficients, powers))",
        "add, coefficients, powers))",
        360,
    ),
    ("partition", "PartitionTests", "map(operator.not_, p1)", "map(operator.truth, p1)", 70),
    ("transpose", "TransposeTests", "return _zip_strict(*it)", "return _zip_strict(it)", 330),
    ("polynomial_eval", "PolynomialEvalTests", "_sumprod(coefficients, powers)", "_sumprod(powers, powers)", 55),
]


def long_session() -> Task:
    """About 150 requests with the same calls. Six pauses outlast five minutes, and one of them an hour."""
    faults = []
    turns = []
    for function, case, right, wrong, pause in RECIPE_FAULTS:
        fault = Change(RECIPES, right, wrong)
        turn = Turn(
            f"{case} in tests/test_recipes.py fails. Fix {function} in {RECIPES}.",
            [
                [unittest(case, "FAILED"), View(RECIPES, function), View("tests/test_recipes.py", case)],
                [undo(fault), unittest(case)],
            ],
            f"{function} had `{wrong}` where it needed `{right}`. {case} passes now.",
            pause_seconds=pause,
        )
        faults.append(fault)
        turns.append(turn)
    cases = " ".join(f"tests.test_recipes.{row[1]}" for row in RECIPE_FAULTS)
    return Task("long-session", ITERTOOLS, turns, f"python -m unittest {cases}", faults=tuple(faults))


TASKS = [fix(), feature(), rename(), noisy_failure(), slow_test(), outside_edit(), small_window(), long_session()]
