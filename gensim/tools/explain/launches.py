"""Checks the launches found in a pasted text, and groups similar launches."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from device_tables import Target, revisions
from device_tables.names.revisions import LAST_RELEASE
from gensim.driver.enqueue import choose_local_size
from gensim.launch import Launch
from gensim.readers.record import LaunchRecord
from gensim.simulation import Case, simulate
from gensim.tools.check.checking import check
from gensim.tools.check.judgement import Finding, Judgement
from gensim.tools.check.report import worst_first

_COMMON_GPUS = ("hsw-gt2", "skl-gt2", "ivb-gt2")

SimilarLaunches = dict[LaunchRecord, list[LaunchRecord]]
"""Maps a launch to the later launches that have the same outcome under every revision."""


def group_similar_launches(records: Iterable[LaunchRecord]) -> SimilarLaunches:
    """Groups the launches that have the same local size and leave a remainder on the same axes."""
    groups = defaultdict(list)
    for record in records:
        groups[_similarity_key(record.launch)].append(record)
    return {first: others for first, *others in groups.values()}


def check_launches(targets: Sequence[Target], records: Iterable[LaunchRecord]) -> list[Judgement]:
    """Checks each launch on the targets, and returns the judgements, worst first."""
    if not (launches := list(records)):
        return []
    devices = dict.fromkeys(target.device for target in targets)
    return worst_first(check(launches, devices, driver=[target.revision for target in targets]))


def likeliest_case(judgement: Judgement, error_codes: Collection[int]) -> tuple[Finding, Case]:
    """Returns the finding and case that best match the error codes in the text.

    Prefers a case that returns one of `error_codes`, and then a case that fails. Ties go to the
    last release, the newest revision, the commonest GPU and the widest SIMD, in that order.
    """
    history = {revision.name: n for n, revision in enumerate(revisions())}

    def likelihood(case: Case) -> tuple[object, ...]:
        target = case.target
        return (
            target.driver == LAST_RELEASE,
            history.get(target.driver, len(history)),
            [target.device.key == key for key in _COMMON_GPUS],
            case.kernel.simd,
        )

    def match_score(finding: Finding, case: Case) -> tuple[object, ...]:
        status = simulate(*case, judgement.record.launch).status
        return status in error_codes, not finding.fate.clean, likelihood(case)

    findings = (finding for finding in judgement.findings if isinstance(finding, Finding))
    pairs = ((finding, max(finding.cases, key=likelihood)) for finding in findings)
    return max(pairs, key=lambda pair: match_score(*pair))


def _similarity_key(launch: Launch) -> object:
    """Returns a key that is equal for launches that have the same outcome."""
    local = launch.local_size or choose_local_size(launch.global_size)
    axes = [
        extent % side > 0 if 0 < side <= extent < 2**32 else (extent,)
        for extent, side in zip(launch.global_size, local, strict=True)
    ]
    return launch.local_size, local, *axes
