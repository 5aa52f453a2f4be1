"""A kernel of a running program, and the record of each of its launches."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from attrs import evolve

from gensim.compiler import Source
from gensim.compiler.text_search import may_use_slm
from gensim.driver import cl_curbe_fill
from gensim.launch import Kernel, KernelSpec, Launch
from gensim.readers import LaunchRecord


class SeenKernel(NamedTuple):
    name: str
    sources: tuple[Source, ...]
    """Those of its program, or none if they are unknown."""
    required_local: Sequence[int]
    static_slm_bytes: int
    """These two are what the host says, with zeros for none."""
    compiled: tuple[tuple[str, Kernel], ...]
    """By GPU, where Beignet's compiler built it."""

    def record(self, launch: Launch, local_sizes: Mapping[int, int], site: str | None = None) -> LaunchRecord:
        """`local_sizes` are by the position of each argument that is, or may be, `__local`."""
        compiled = tuple(
            (key, cl_curbe_fill(kernel, [local_sizes.get(argument.position, 0) for argument in kernel.local_args]))
            for key, kernel in self.compiled
        )
        positions = (
            [argument.position for argument in self.compiled[0][1].local_args] if compiled else sorted(local_sizes)
        )
        sizes = tuple(local_sizes.get(position, 0) for position in positions)
        slm_bytes = self.static_slm_bytes + sum(sizes)
        is_cleared = self.sources and not any(may_use_slm(source.text, source.options) for source in self.sources)
        spec = KernelSpec(
            uses_slm=True if slm_bytes else False if is_cleared else None,
            slm_bytes=slm_bytes or None,
            required_local=self.required_local if all(self.required_local) else None,
        )
        record = LaunchRecord(
            self.name, launch, spec, 1, site, sizes or None, self.static_slm_bytes if slm_bytes else None
        )
        return evolve(record, compiled=compiled) if compiled else record
