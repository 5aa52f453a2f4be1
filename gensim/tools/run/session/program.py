"""What a session knows of one program."""

from functools import cached_property

from attrs import field, frozen

from gensim.compiler.source import Link, Source, sources_in
from gensim.compiler.text_search import kernel_names, may_use_slm
from gensim.driver.calls.options import is_opencl_2
from gensim.launch import Kernel
from gensim.output.wording import listed
from gensim.tools.run.findings import FailedBuild

NO_KERNELS_YET = "-create-library"


@frozen(eq=False)
class Program:
    """A program as one build left it. The next build replaces it under the same token."""

    text: str | None = None
    """As it was given to clCreateProgramWithSource."""
    backend_extensions: str = ""
    made_of: Source | Link | None = None
    """What was compiled, with its included files as they were then."""
    kernels: dict[str, Kernel] | None = None
    """None unless Beignet's compiler has built it."""
    has_failed: bool = False
    wrong_builds: dict[str, FailedBuild] = field(factory=dict)
    """By the kernel that is known to be built wrongly."""

    @cached_property
    def is_free_of_slm(self) -> bool:
        """Whether its text alone shows that no kernel has SLM or a barrier."""
        return bool(self.sources) and not any(
            may_use_slm(each.text, each.options) for each in self.sources
        )

    @property
    def sources(self) -> tuple[Source, ...]:
        """The sources that were compiled; none before a build, or for a foreign binary."""
        return sources_in(self.made_of) if self.made_of else ()

    @property
    def is_opencl_2(self) -> bool:
        """Whether any of its sources is built as OpenCL C 2.0."""
        return any(is_opencl_2(source.options) for source in self.sources)

    @property
    def kernel_names(self) -> list[str]:
        """Those that the compiler produced, or else those that the text spells out."""
        return list(
            self.kernels or (name for source in self.sources for name in kernel_names(source.text))
        )

    @property
    def may_be_linked(self) -> bool:
        """Whether it is a compiled object or a library."""
        if isinstance(self.made_of, Link):
            return NO_KERNELS_YET in self.made_of.options and not self.has_failed
        return self.text is None and not self.made_of  # Only the host knows this binary.

    @property
    def label(self) -> str:
        """Its first few kernels, to name it in a sentence."""
        return listed(self.kernel_names, 3) or "a program"
