"""The Launch view, which shows a launch's verdict, pictures, other sizes and other GPUs."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from math import prod

from attrs import evolve

from device_tables import Target
from device_tables.selection import select_targets
from gensim.advice.workarounds import ACCEPTABLE_LANE_USE
from gensim.launch import KernelSpec, Launch
from gensim.output.blocks import Table
from gensim.output.wording import counted, format_size, percent
from gensim.simulation import simulate
from gensim.tools.check.checking import check
from gensim.tools.check.judgement import Finding, Judgement
from gensim.tools.dispatch.dispatching import Dispatch
from gensim.tools.dispatch.picture import launch_drawings
from gensim.tools.dispatch.report import summary_lines, walker_blocks
from gensim.tools.suggest.picture import sizes_drawings
from gensim.tools.suggest.ranking import Candidate, Suggestions, suggest
from gensim.tools.suggest.report import bounds_check_blocks, local_size_advice

from .form import Request, query_string, target_fields
from .rendering import Link, render

_MAX_SUGGESTED = 6


@lru_cache(maxsize=4)
def _check_launch(targets: tuple[Target, ...], kernel: KernelSpec, launch: Launch) -> Judgement:
    return check(
        [launch], [target.device for target in targets], kernel, driver=targets[0].revision
    )[0]


def _findings(request: Request) -> tuple[Judgement, list[Finding]]:
    judgement = _check_launch((request.target,), request.kernel, request.launch)
    return judgement, [finding for finding in judgement.findings if isinstance(finding, Finding)]


def _simulate_worst_case(request: Request) -> Dispatch:
    """Simulates the launch with the kernel properties that have the worst outcome.

    Among equally bad cases, the most common kind of kernel is preferred: SIMD16, then no SLM.
    """
    case = min(
        _findings(request)[1][0].cases, key=lambda case: (-case.kernel.simd, case.kernel.uses_slm)
    )
    return Dispatch.of(simulate(*case, request.launch))


def render_verdict(request: Request) -> str:
    """Returns the HTML that reports whether the launch runs and, if not, which sizes would."""
    judgement, findings = _findings(request)
    offered_global_sizes = [launch.global_size for launch in (request.launch, *judgement.advised)]
    return render(
        "verdict.html",
        request=request,
        findings=findings,
        is_undetermined=judgement.is_unsettled,
        advice=judgement.advice,
        fix_links=list(map(request.link_to, judgement.working)),
        padding_items=prod(request.launch.global_size) - prod(request.unpadded_launch.global_size),
        unpadded_size=format_size(request.unpadded_launch.global_size),
        bounds_check=bounds_check_blocks(request.unpadded_launch, offered_global_sizes),
        command=shlex.join(request.command),
    )


def render_pictures(request: Request) -> str:
    """Returns the HTML of the launch's drawings, statistics and GPGPU_WALKER commands."""
    run = _simulate_worst_case(request)
    return render(
        "pictures.html",
        kernel=run.kernel,
        drawings=launch_drawings(run) if run.executions and 0 not in run.launch.global_size else [],
        statistics=[*_idle_lane_notes(run), *summary_lines(run)],
        walkers=walker_blocks(run, words=True),
    )


def _idle_lane_notes(run: Dispatch) -> Iterator[str]:
    items, simd = prod(run.local), run.kernel.simd
    for walk in (execution.walk for execution in run.executions):
        idle = len(walk.masks) * simd - items
        if walk.group_count and walk.enabled_lanes == items and idle:
            yield (
                f"A thread serves only one work-group, so a group of {counted(items, 'work-item')} "
                f"takes {counted(len(walk.masks), 'thread')} of {simd} lanes and leaves "
                f"{counted(idle, 'lane')} idle."
            )


def _rank_sizes(request: Request, kernel: KernelSpec, pad: bool) -> Suggestions:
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
    """Returns the ranked local sizes and a sentence of advice on which size to use.

    The sizes that the verdict recommends are ranked first.
    """
    global_size, working_launches = request.launch.global_size, _findings(request)[0].working
    kernel = request.kernel
    if any(map(request.changes_required_size, working_launches)):
        kernel = evolve(kernel, required_local=None)
    suggestions = _rank_sizes(request, kernel, pad=False)
    # Skip rounding up in three dimensions: there are too many shapes to try while the user types.
    if should_pad := len(global_size) < 3 and all(
        candidate.worst.lane_use < ACCEPTABLE_LANE_USE for candidate in suggestions.candidates
    ):
        suggestions = _rank_sizes(request, kernel, pad=True)
    if not working_launches:
        return suggestions, local_size_advice(suggestions, should_pad)
    advised = [
        candidate
        for launch in working_launches
        for candidate in _rank_sizes(
            request,
            evolve(kernel, required_local=launch.local_size),
            launch.global_size != global_size,
        ).candidates
    ]
    shapes = {candidate.local_size for candidate in advised}
    others = [
        candidate for candidate in suggestions.candidates if candidate.local_size not in shapes
    ]
    return (
        evolve(suggestions, candidates=[*advised, *others][:_MAX_SUGGESTED], tied_for_best=1),
        "The sizes recommended above are listed first.",
    )


def render_sizes(request: Request) -> str:
    """Returns the HTML of the suggested local sizes."""
    if 0 in request.launch.global_size:
        return ""
    suggestions, advice = _suggestions(request)
    if not suggestions.candidates:  # No local size works, and the verdict explains why.
        return ""

    def link_to(candidate: Candidate) -> Link:
        return request.link_to(
            Launch(candidate.global_size, candidate.local_size, request.launch.offset)
        )

    best = suggestions.candidates[0]
    best_launch = Launch(best.global_size, best.local_size, request.launch.offset)
    if _check_launch((request.target,), request.kernel, best_launch).is_unsettled:
        advice += " Whether these sizes run is undetermined, for the reason given above."
    rows = [
        [link_to(candidate), percent(candidate.worst.lane_use), percent(candidate.worst.thread_use)]
        for candidate in suggestions.candidates
    ]
    offered_global_sizes = [
        candidate.global_size
        for candidate in (*suggestions.candidates, *suggestions.best_by_group_size.values())
    ]
    return render(
        "sizes.html",
        advice=advice,
        bounds_check=bounds_check_blocks(request.unpadded_launch, offered_global_sizes),
        suggested=Table(["suggested", "lane use", "thread use"], rows),
        drawings=sizes_drawings(suggestions, lambda candidate: link_to(candidate).url),
    )


def render_gpus(request: Request) -> str:
    """Returns the HTML that shows the same launch's outcome on every supported GPU."""
    targets = tuple(select_targets("all", request.target.revision, per_product=True))
    judgement = _check_launch(targets, request.kernel, request.launch)
    worst_outcomes = {
        target: finding.fate
        for finding in reversed(judgement.findings)
        for target in finding.targets
    }
    families = defaultdict(list)
    for target in targets:
        url = query_string({**request.form, **target_fields(target)})
        is_undetermined = (
            judgement.is_unsettled
            and _check_launch((target,), request.kernel, request.launch).is_unsettled
        )
        link = Link(target.device, url, worst_outcomes[target], is_undetermined)
        families[target.gpu.codename].append(link)
    return render("gpus.html", driver=request.target.driver, families=families)
