"""The parts of the answer about one launch, the verdict first and then the slower ones."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from math import prod

from attrs import evolve

from device_tables import Target
from device_tables.selection import select_targets
from gensim.advice.remedy import FAIR_LANE_USE
from gensim.launch import KernelSpec, Launch
from gensim.output.blocks import Table
from gensim.output.wording import counted, percent, show
from gensim.simulation import simulate
from gensim.tools.check.checking import check
from gensim.tools.check.judgement import Finding, Judgement
from gensim.tools.dispatch.dispatching import Dispatch
from gensim.tools.dispatch.picture import launch_drawings
from gensim.tools.dispatch.report import facts_of, walker_blocks
from gensim.tools.suggest.picture import sizes_drawings
from gensim.tools.suggest.ranking import Candidate, Suggestions, suggest
from gensim.tools.suggest.report import advice_for, guard_blocks

from .form import Request, address, target_fields
from .rendering import Link, render

_MAX_SUGGESTED = 6


@lru_cache(maxsize=4)
def _judged(targets: tuple[Target, ...], kernel: KernelSpec, launch: Launch) -> Judgement:
    return check(
        [launch], [target.device for target in targets], kernel, driver=targets[0].revision
    )[0]


def _findings(request: Request) -> tuple[Judgement, list[Finding]]:
    judgement = _judged((request.target,), request.kernel, request.launch)
    return judgement, [finding for finding in judgement.findings if isinstance(finding, Finding)]


def _worst_run(request: Request) -> Dispatch:
    """Simulates the most usual of the kernels that fare worst: at SIMD16 if it can be, and without
    SLM.
    """
    case = min(
        _findings(request)[1][0].cases, key=lambda case: (-case.kernel.simd, case.kernel.uses_slm)
    )
    return Dispatch.of(simulate(*case, request.launch))


def verdict(request: Request) -> str:
    """Gives the HTML that says whether the launch runs, and what would work if not."""
    judgement, findings = _findings(request)
    offered = [launch.global_size for launch in (request.launch, *judgement.advised)]
    return render(
        "verdict.html",
        request=request,
        findings=findings,
        is_unsettled=judgement.is_unsettled,
        advice=judgement.advice,
        remedies=list(map(request.link_to, judgement.working)),
        spare=prod(request.launch.global_size) - prod(request.data.global_size),
        data=show(request.data.global_size),
        guard=guard_blocks(request.data, offered),
        command=shlex.join(request.command),
    )


def pictures(request: Request) -> str:
    """Gives the HTML of the drawings, the figures and the walkers."""
    run = _worst_run(request)
    return render(
        "pictures.html",
        kernel=run.kernel,
        drawings=launch_drawings(run) if run.executions else [],
        facts=[*_why_lanes_idle(run), *facts_of(run)],
        walkers=walker_blocks(run, words=True),
    )


def _why_lanes_idle(run: Dispatch) -> Iterator[str]:
    items, simd = prod(run.local), run.kernel.simd
    for walk in (each.walk for each in run.executions):
        idle = len(walk.masks) * simd - items
        if walk.group_count and walk.enabled_lanes == items and idle:
            yield (
                f"A thread serves only one group, so a group of {counted(items, 'work-item')} "
                f"takes {counted(len(walk.masks), 'thread')} of {simd} lanes and leaves "
                f"{counted(idle, 'lane')} idle."
            )


def _ranked(request: Request, kernel: KernelSpec, pad: bool) -> Suggestions:
    return suggest(
        request.launch.global_size,
        request.target.device,
        kernel,
        driver=request.target.revision,
        offset=request.launch.offset,
        pad=pad,
        count=_MAX_SUGGESTED,
    )


def _suggestions(request: Request) -> tuple[Suggestions, str]:
    """Ranks the local sizes and says which to use. Those that the verdict advises come first."""
    extent, working = request.launch.global_size, _findings(request)[0].working
    kernel = request.kernel
    if any(map(request.changes_required_size, working)):
        kernel = evolve(kernel, required_local=None)
    found = _ranked(request, kernel, pad=False)
    # Rounding up in three dimensions has too many shapes to try between two keystrokes.
    if pads := len(extent) < 3 and all(c.worst.lane_use < FAIR_LANE_USE for c in found.candidates):
        found = _ranked(request, kernel, pad=True)
    if not working:
        return found, advice_for(found, pads)
    advised = [
        candidate
        for launch in working
        for candidate in _ranked(
            request, evolve(kernel, required_local=launch.local_size), launch.global_size != extent
        ).candidates
    ]
    shapes = {candidate.local_size for candidate in advised}
    others = [candidate for candidate in found.candidates if candidate.local_size not in shapes]
    return (
        evolve(found, candidates=[*advised, *others][:_MAX_SUGGESTED], tied_for_best=1),
        "All of these run. What the verdict advises comes first.",
    )


def sizes(request: Request) -> str:
    """Gives the HTML of the suggested local sizes."""
    if 0 in request.launch.global_size:
        return ""
    found, advice = _suggestions(request)
    if not found.candidates:  # The verdict says what else must change.
        return ""

    def link_to(c: Candidate) -> Link:
        return request.link_to(Launch(c.global_size, c.local_size, request.launch.offset))

    rows = [
        [link_to(c), percent(c.worst.lane_use), percent(c.worst.thread_use)]
        for c in found.candidates
    ]
    offered = [c.global_size for c in (*found.candidates, *found.best_by_group_size.values())]
    return render(
        "sizes.html",
        advice=advice,
        guard=guard_blocks(request.data, offered),
        suggested=Table(["suggested", "lane use", "thread use"], rows),
        drawings=sizes_drawings(found, lambda candidate: link_to(candidate).address),
    )


def gpus(request: Request) -> str:
    """Gives the HTML of the same launch's fate on each other GPU."""
    targets = tuple(select_targets("all", request.target.revision, real_parts=True))
    judgement = _judged(targets, request.kernel, request.launch)
    worst = {
        target: finding.fate
        for finding in reversed(judgement.findings)
        for target in finding.targets
    }
    families = defaultdict(list)
    for target in targets:
        there = address({**request.form, **target_fields(target)})
        is_unsettled = (
            judgement.is_unsettled
            and _judged((target,), request.kernel, request.launch).is_unsettled
        )
        link = Link(target.device, there, worst[target], is_unsettled)
        families[target.gpu.codename].append(link)
    return render("gpus.html", driver=request.target.driver, families=families)
