"""Tasks that Tine does twice: with no language server, and with pyright."""

from dataclasses import replace

from tasks.actions import Change, Search, Task, Turn, View
from tasks.catalog import CLICK, pytest, rename

IMPLEMENTATION = "src/click/_termui_impl.py"


def renames() -> tuple[Task, Task]:
    """The server finds the uses, and the result says where the old name is left, so there is nothing to search for."""
    plain = rename()
    turn = replace(plain.turns[0], steps=plain.turns[0].steps[1:], must_see=("`split_opt` is left in no file",))
    return plain, replace(plain, turns=[turn], language_server=True)


def broken_callers() -> tuple[Task, Task]:
    """The model overlooks a caller that no test runs. With no server, it is the user who finds that."""
    head = "def open_url(url: str, wait: bool = False, locate: bool = False) -> int:\n    import subprocess\n"
    new_head = (
        head.replace("url: str,", "url: str, verbose: bool,") + '\n    if verbose:\n        echo(f"Opening {url}")\n'
    )
    call = "return open_url(url, wait=wait, locate=locate)"
    fix = Change("src/click/termui.py", call, call.replace("url, wait", "url, False, wait"))
    first = Turn(
        f"Give open_url in {IMPLEMENTATION} a required `verbose` argument that prints the URL.",
        [[View(IMPLEMENTATION, "open_url")], [Change(IMPLEMENTATION, head, new_head), pytest("tests/test_termui.py")]],
        "open_url now takes verbose, and the tests pass.",
    )
    second = Turn("Now click.launch raises a TypeError.", [[Search(r"open_url\(", "src")], [fix]], "I fixed the call.")
    check = "grep -q 'open_url(url, False' src/click/termui.py && python -m pytest -q tests/test_termui.py"
    plain = Task("broken-caller", CLICK, [first, second], check)
    told = replace(
        first, steps=[*first.steps, [fix]], must_see=("your changes:\nsrc/click/termui.py:709: Argument missing",)
    )
    return plain, replace(plain, turns=[told], language_server=True)


SERVED_TASKS = [renames(), broken_callers()]
