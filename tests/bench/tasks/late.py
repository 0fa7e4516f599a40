"""Tasks that are held back from tuning, to show whether its gains carry over. They run only with --late."""

from tasks.actions import Change, Run, Search, Task, Turn, View
from tasks.catalog import CLICK, ITERTOOLS, commit, insert_before, pytest, undo


def many_failures() -> Task:
    path = "src/click/parser.py"
    fault = Change(path, "return opt[:2], opt[2:]", "return opt[:2], opt[3:]")
    turn = Turn(
        "Most of tests/test_defaults.py and tests/test_normalization.py broke at once. Find the one cause.",
        [
            [pytest("tests/test_defaults.py tests/test_normalization.py", " failed", "test_basic_defaults")],
            [View("tests/test_defaults.py", "test_basic_defaults"), Search("def _parse_decls|split_opt", "src")],
            [View(path, "split_opt")],
            [undo(fault), pytest("tests/test_defaults.py tests/test_normalization.py")],
        ],
        "split_opt dropped the first letter of each long option. Both files pass now.",
    )
    return Task("many-failures", CLICK, [turn], "python -m pytest -q tests/test_defaults.py", faults=(fault,))


def explain_then_change() -> Task:
    path = "src/click/exceptions.py"
    question = Turn(
        "Which exit codes can click's exceptions give, and where are they used?",
        [[Search("exit_code", "src")], [View(path, "ClickException"), View(path, "UsageError"), View(path, "Exit")]],
        "ClickException gives 1, UsageError and its subclasses 2, and Exit any code. BaseCommand.main exits with them.",
    )
    message = "Say why a usage error exits with 2"
    request = Turn(
        "Put a comment on UsageError's code, run the basic tests and commit.",
        [
            [View(path, "UsageError")],
            [insert_before(path, "    exit_code = 2", "    #: As in most shells.\n"), pytest("tests/test_basic.py")],
            [commit(message)],
        ],
        "I added the comment and committed it. The tests pass.",
        pause_seconds=480,
    )
    return Task("explain-then-change", CLICK, [question, request], f"git log -1 | grep -q '{message}'")


def review_a_change() -> Task:
    path = "more_itertools/more.py"
    theirs = Change(path, "sum(compress(repeat(1), zip(iterable)))", "sum(compress(repeat(1), iterable))")
    command = "python -m unittest -v tests.test_more.IlenTests tests.test_more.RunLengthTest"
    turn = Turn(
        "Review my uncommitted change, and mend it if it is wrong.",
        [
            [Run("git diff", (theirs.old, theirs.new), only_looks=True)],
            [View(path, "ilen"), View("tests/test_more.py", "IlenTests"), Search("ilen", "more_itertools")],
            [
                Change(path, theirs.new, "sum(1 for _ in iterable)"),
                Run(command, ("OK",), f"{command} 2>&1 | tail -3"),
            ],
        ],
        "Without zip, ilen skipped false items such as 0. It counts every item again, and the tests pass.",
        outside=(theirs,),
    )
    return Task("review-a-change", ITERTOOLS, [turn], command)


LATE_TASKS = [many_failures(), explain_then_change(), review_a_change()]
