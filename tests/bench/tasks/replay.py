"""Plays the model: turns a task's steps into replies, and pays for each fact that a request does not show."""

import re
import shlex
import subprocess
from collections.abc import Iterator, Sequence

from tasks.actions import Action, Change, Lines, Look, Rename, Run, Search, Step, Turn, View
from tasks.contenders import Contender
from tasks.requests import Request
from tasks.wire import Call, Reply

READ_WHOLE_UP_TO_LINES = 700
LINES_AROUND = 20
CAT_UP_TO_CHARACTERS = 28_000
TRIES = 4


class Replay:
    """With `best` off, every agent gets the same plain calls, one to a reply. With it on, a step is one reply."""

    request: Request  # The request that the next reply answers.

    def __init__(self, agent: Contender, best: bool) -> None:
        self.agent = agent
        self.project = agent.project
        self.best = best
        self.read_files: set[str] = set()
        self.replies: Iterator[Reply] = iter(())
        self.finished = False
        self.extra_requests = 0

    def begin(self, turn: Turn) -> None:
        self.read_files -= {change.path for change in turn.outside}
        self.replies = self.play(turn)
        self.finished = False

    def __call__(self, request: Request) -> Reply:
        self.request = request
        return next(self.replies, Reply("Done."))

    def play(self, turn: Turn) -> Iterator[Reply]:
        for step in turn.steps:
            yield from self.batched(step) if self.best else self.one_by_one(step)
            # A compaction may have taken what an earlier call of this step showed.
            for action in step:
                if isinstance(action, Look):
                    yield from self.secure(action)
        if unseen := [fact for fact in turn.must_see if fact not in self.request.visible()]:
            raise RuntimeError(f"never saw {unseen} in: {self.request.newest()[-600:]}")
        self.finished = True
        yield Reply(turn.answer)

    def one_by_one(self, step: Step) -> Iterator[Reply]:
        for action in step:
            if isinstance(action, Rename) and not self.agent.task.language_server:
                hits = self.hits(Search(action.old, action.path))
                yield from self.one_by_one([Change(p, line, line.replace(action.old, action.new)) for p, line in hits])
            elif isinstance(action, Change):
                if action.path not in self.read_files:
                    yield self.reply([self.plain_read(action.span(self.project))])
                yield from self.batched([action])
            elif isinstance(action, View) and action.symbol and not self.is_shown(action):
                span = action.span(self.project)
                if self.length(action.path) > READ_WHOLE_UP_TO_LINES:
                    locate = Search(rf"^(def|class) {action.symbol}\b", action.path)
                    yield self.reply([self.agent.search(locate, self.request)])
                yield self.reply([self.plain_read(span)])
                yield from self.secure(action)
            else:
                yield from self.batched([action])

    def batched(self, step: Step) -> Iterator[Reply]:
        changes = [action for action in step if isinstance(action, Change)]
        for change in changes:
            yield from self.secure(change.span(self.project))
        others = [action for action in step if not isinstance(action, Change) and not self.is_shown(action)]
        if not changes and not others:
            return
        yield self.reply([*self.edits(changes), *map(self.call, others)], others)

        refused = [change for change in changes if not change.is_applied(self.project)]
        if refused:
            self.extra_requests += 1
            reads = [self.read(change.span(self.project)) for change in refused]
            yield self.reply([*reads, *self.edits(refused), *map(self.call, others)], others)
            if not all(change.is_applied(self.project) for change in refused):
                raise RuntimeError(f"an edit was refused twice: {self.request.newest()[:500]}")

        # Results are judged now, while they are still the newest.
        for action in [action for action in others if self.missing(action)]:
            yield from self.secure(action)

    def secure(self, action: Action) -> Iterator[Reply]:
        """Makes the cheapest calls that show the action's missing facts."""
        for _ in range(TRIES):
            if not self.missing(action):
                return
            self.extra_requests += 1
            yield self.reply([self.cheapest_call(action)])
        if self.missing(action):
            raise RuntimeError(f"never saw {self.missing(action)[:3]} in: {self.request.newest()[-600:]}")

    def cheapest_call(self, action: Action) -> Call | str:
        if isinstance(action, Run):
            wanted = " ".join(f"-e {shlex.quote(fact)}" for fact in action.facts)
            again = action.again or f"{action.command} 2>&1 | sed 's/\\x1b[^m]*m//g' | grep -F {wanted}"
            return self.agent.wait_for_job(self.request) or self.agent.shell(again, action.slow)
        if isinstance(action, View | Lines):
            span = action.span(self.project) if isinstance(action, View) else action
            missing = self.missing(action)
            numbered = enumerate(span.text(self.project), span.first)
            numbers = [number for number, line in numbered if line.strip() in missing]
            return self.read(Lines(span.path, numbers[0], numbers[-1]))
        assert isinstance(action, Search)
        return Contender.search(self.agent, action, self.request)

    def missing(self, action: Action) -> list[str]:
        shown = self.request.newest() if isinstance(action, Run) else self.request.visible()
        return [fact for fact in self.facts(action) if fact not in shown]

    def facts(self, action: Action) -> list[str]:
        if isinstance(action, View):
            return self.facts(action.span(self.project))
        if isinstance(action, Lines):
            return [line.strip() for line in action.text(self.project)]
        if isinstance(action, Search):
            hits = self.hits(action)
            return [line for _, line in hits] + [path.rpartition("/")[2] for path, _ in hits if path != action.path]
        return list(action.facts) if isinstance(action, Run) else []

    def is_shown(self, action: Action) -> bool:
        """Whether the action only looks, and the request already has all that it would show."""
        only_looks = isinstance(action, Look) or (isinstance(action, Run) and action.only_looks)
        shown = self.request.visible()
        return only_looks and all(fact in shown for fact in self.facts(action))

    def hits(self, search: Search) -> list[tuple[str, str]]:
        command = ["git", "grep", "-E", search.pattern, search.path]
        found = subprocess.check_output(command, cwd=self.project, env=self.agent.env, text=True)
        return [(path, line.strip()) for path, line in re.findall(r"^(.*?):(.*)$", found, re.MULTILINE)]

    def length(self, path: str) -> int:
        return View(path).span(self.project).last

    def read(self, lines: Lines, whole: bool = False) -> Call:
        self.read_files.add(lines.path)
        return self.agent.read(lines, whole)

    def plain_read(self, lines: Lines) -> Call:
        if self.length(lines.path) <= READ_WHOLE_UP_TO_LINES:
            return self.read(lines, whole=True)
        return self.read(Lines(lines.path, max(1, lines.first - LINES_AROUND), lines.last + LINES_AROUND))

    def edits(self, changes: list[Change]) -> list[Call]:
        calls = []
        for change in changes:
            if self.agent.reads_before_edit and change.path not in self.read_files:
                calls.append(self.read(Lines(change.path, 1, 1)))
        return calls + self.agent.edit(changes, self.request) if changes else []

    def call(self, action: Look | Run | Rename) -> Call | str:
        if isinstance(action, Run):
            return action.brief if self.best and action.brief else action.command
        if isinstance(action, Rename) and self.agent.task.language_server:
            rename = {"operation": "rename", "symbol": action.old, "newName": action.new}
            return Call("UseTool", {"name": "LSP", "input": rename})
        if isinstance(action, Rename):
            return f"git grep -l {action.old} {action.path} | xargs sed -i s/{action.old}/{action.new}/g"
        if isinstance(action, Search):
            return self.agent.search(action, self.request)
        if isinstance(action, Lines):
            return self.read(action)
        if action.symbol:
            return self.agent.symbol(action, self.request)
        if self.best and (self.project / action.path).stat().st_size <= CAT_UP_TO_CHARACTERS:
            return f"cat {action.path}"
        return self.read(action.span(self.project), whole=True)

    def reply(self, wanted: list[Call | str], actions: Sequence[Action] = ()) -> Reply:
        """All shell commands share one call, which comes last."""
        calls = [each for each in wanted if isinstance(each, Call)]
        commands = [each for each in wanted if isinstance(each, str)]
        if commands:
            patient = self.best and any(isinstance(action, Run) and action.slow for action in actions)
            calls.append(self.agent.shell("; ".join(commands), patient))
        return Reply(calls=self.agent.together(calls))
