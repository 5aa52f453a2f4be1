"""A session's record of one OpenCL program object."""

from functools import cached_property

from attrs import field, frozen

from gensim.compiler.source import Link, Source, sources_in
from gensim.compiler.text_search import kernel_names, may_use_slm
from gensim.driver.calls.options import is_opencl_2
from gensim.launch import Kernel
from gensim.output.wording import listed
from gensim.tools.run.findings import FailedBuild

CREATE_LIBRARY = "-create-library"


@frozen(eq=False)
class Program:
    """The state of an OpenCL program. Each build stores a new state under the same token."""

    text: str | None = None
    """The source passed to clCreateProgramWithSource, or None if created in another way."""
    backend_extensions: str = ""
    built_from: Source | Link | None = None
    """The sources that were compiled, with their included files inlined at build time."""
    kernels: dict[str, Kernel] | None = None
    """The compiled kernels by name, or None unless Beignet's compiler has built the program."""
    has_failed: bool = False
    wrong_builds: dict[str, FailedBuild] = field(factory=dict)
    """The finding for each kernel that Beignet is known to miscompile, by kernel name."""
    loaded_with: str | None = None
    """For a program that was created from a binary, the options of its last build."""

    @property
    def build_options(self) -> list[str]:
        """The options that Beignet remembers: those of each source, or those for a binary."""
        if self.loaded_with is not None:
            return [self.loaded_with]
        return [source.options for source in self.sources]

    @cached_property
    def is_free_of_slm(self) -> bool:
        """Whether the source text proves that no kernel uses local memory or a barrier."""
        return bool(self.sources) and not any(
            may_use_slm(source.text, source.options) for source in self.sources
        )

    @property
    def sources(self) -> tuple[Source, ...]:
        """The compiled sources. Empty before a build, or for a binary not made under gensim."""
        return sources_in(self.built_from) if self.built_from else ()

    @property
    def is_opencl_2(self) -> bool:
        """Whether any of the program's sources is built as OpenCL C 2.0."""
        return any(is_opencl_2(source.options) for source in self.sources)

    @property
    def kernel_names(self) -> list[str]:
        """The kernel names from Beignet's compiler, or else from searching the source text."""
        return list(
            self.kernels or (name for source in self.sources for name in kernel_names(source.text))
        )

    @property
    def may_be_linked(self) -> bool:
        """Whether the program is a compiled object or a library, which clLinkProgram accepts."""
        if isinstance(self.built_from, Link):
            return CREATE_LIBRARY in self.built_from.options and not self.has_failed
        # A binary that did not come from gensim is left for the backend to check.
        return self.text is None and not self.built_from

    @property
    def label(self) -> str:
        """A name for the program in messages, made from the names of its first few kernels."""
        return listed(self.kernel_names, 3) or "a program"
