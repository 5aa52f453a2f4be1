"""Lets one run of a program serve several targets, for as long as they would answer it alike."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from attrs import evolve

from device_tables import Target
from gensim.opencl import QUERY_NAMES

from .calls import Answer, Build, Call, LinkPrograms, Query
from .outcome import ProgramOutcome
from .settings import Settings

if TYPE_CHECKING:
    from gensim.readers import LaunchRecord

    from .session import Session


class Panel:
    """Every call goes to a session for each target, and the program gets the first one's answer."""

    def __init__(self, targets: Sequence[Target], settings: Settings) -> None:
        self.targets, self._settings = list(targets), settings
        self.misled: dict[Target, str] = {}
        """Those that would have answered otherwise, with the first such question."""
        self.was_asked = False
        self._sessions: list[Session] = []
        self._lock, self._preparing = threading.Lock(), threading.Lock()

    def prepare(self) -> None:
        """Loads the engine. That takes longer than many a program needs to start, so it is done while one does."""
        with self._preparing:
            if not self._sessions:
                from .session import Session

                self._sessions = [Session(target, self._settings) for target in self.targets]

    @property
    def served(self) -> list[Target]:
        return [target for target in self.targets if target not in self.misled]

    @property
    def under_way(self) -> str:
        """The build that has been running longest, if one is."""
        builds = [build for session in self._sessions for build in list(session.builds.under_way.values())]
        what, since = min(builds, key=lambda build: build[1], default=("", 0))
        return what and f"building {what} for {time.monotonic() - since:.0f} s"

    def answer(self, call: Call, site: str | None) -> Answer:
        self.was_asked = True
        self.prepare()
        if len(self.targets) == 1:
            return self._sessions[0].answer(call, site)
        with self._lock:  # Their tokens agree only if they all get the calls in one order.
            sessions = [s for s in self._sessions if self._settings.only_watches or s.target not in self.misled]
            if isinstance(call, Build | LinkPrograms):
                from concurrent.futures import ThreadPoolExecutor

                with ThreadPoolExecutor(os.cpu_count()) as pool:
                    answers = list(pool.map(lambda session: session.answer(call, site), sessions))
            else:
                answers = [session.answer(call, site) for session in sessions]
            given = self._chosen(call, answers)
            if isinstance(call, Query) and call.only_labels:
                return given
            for session, answer in zip(sessions, answers, strict=True):
                # A watched program is not told of failures, so only what it asks for can mislead it.
                if answer != given and (isinstance(call, Query) or not self._settings.only_watches):
                    question = (
                        QUERY_NAMES.get(call.code, "a query") if isinstance(call, Query) else "a build or a launch"
                    )
                    self.misled.setdefault(session.target, question)
            return given

    def _chosen(self, call: Call, answers: list[Answer]) -> Answer:
        """A watched block runs only once, so it is shown the smallest of the limits."""
        from .queries import is_limit, unpacked

        if not self._settings.only_watches:
            return answers[0]
        if isinstance(call, Query) and is_limit(QUERY_NAMES.get(call.code, "")):
            return min(answers, key=lambda answer: unpacked(answer.value, 0))
        return max(answers, key=lambda answer: answer.token)._replace(may_remember=False)

    def abandon(self) -> None:
        """Stops the compilers, whose answers no one waits for any more."""
        for session in self._sessions:
            session.builds.abandon()

    def close(self) -> None:
        for session in self._sessions:
            session.builds.close()

    def outcome(self, repeats: Mapping[int, int] | None = None) -> ProgramOutcome:
        """Of the targets that were served; a watched block is judged on all. Raises a session's error."""
        outcome = ProgramOutcome(list(self.targets if self._settings.only_watches else self.served))
        for session in self._sessions:
            if session.error:
                raise session.error
            if session.target in outcome.targets:
                outcome.add(session.outcome(repeats))
        outcome.launches = _shared(outcome.launches) if outcome.targets[1:] else outcome.launches
        return outcome


def _shared(records: list[LaunchRecord]) -> list[LaunchRecord]:
    """A launch that each session saw is one launch."""
    shared: dict[LaunchRecord, LaunchRecord] = {}
    for record in records:
        earlier = shared.setdefault(key := evolve(record, made_for=(), compiled=()), record)
        # A GPU's facts serve all its drivers, so they are those with the larger figure for SLM.
        compiled = dict(sorted([*earlier.compiled, *record.compiled], key=lambda pair: pair[1].slm_bytes))
        made_for = tuple(dict.fromkeys(earlier.made_for + record.made_for))
        shared[key] = evolve(record, made_for=made_for, compiled=tuple(compiled.items()))
    return list(shared.values())
