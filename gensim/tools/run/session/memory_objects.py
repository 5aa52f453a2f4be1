"""Tracks a session's memory objects, with the history that affects Beignet's behaviour."""

from collections.abc import Iterator
from contextlib import suppress

from device_tables import Target
from device_tables.opencl import Memory
from gensim.driver.calls import buffers, images
from gensim.driver.calls.arguments import may_fail_to_bind
from gensim.driver.calls.memory import NO_MEMORY, Image, MemoryObject
from gensim.driver.queues.memory_use import whole_object
from gensim.tools.run.layer.answers import Answer, MemoryTraits, NewMemory
from gensim.tools.run.layer.calls import NewBuffer, NewSubBuffer, NewSvm

from .journal import Journal

_MAX_RELEASED_BUFFER_KINDS = 1000


class MemoryObjects:
    """Answers the calls that create buffers, images and SVM allocations, and tracks them."""

    def __init__(
        self, target: Target, journal: Journal, tokens: Iterator[int], live: dict[int, MemoryObject]
    ) -> None:
        self._target, self._journal, self._tokens = target, journal, tokens
        self.live = live
        """The live memory objects, by token (the number by which the layer identifies them)."""
        self._creations: dict[int, tuple[NewBuffer, Answer]] = {}
        self._released: dict[NewBuffer, list[tuple[MemoryObject, Answer]]] = {}
        """Released buffers, by the call that created them.

        An identical new buffer reuses a released token, so the answers that the layer has cached
        for that token still apply.
        """

    def __getitem__(self, token: int) -> MemoryObject:
        return self.live.get(token, NO_MEMORY)

    def new_buffer(self, call: NewBuffer, site: str | None) -> Answer:
        """Answers clCreateBuffer."""
        with suppress(KeyError, IndexError):
            memory, answer = self._released[call].pop()
            self.live[memory.token], self._creations[memory.token] = memory, (call, answer)
            return answer
        arguments = self._target, call.flags, call.size, call.pointer
        answer = self._journal.check_call(
            call, "clCreateBuffer", buffers.cl_mem_new_buffer(*arguments), site
        )
        if answer.ends_call:
            return answer
        memory = buffers.cl_mem_allocate(*arguments, call.place_in_page)
        full_answer = self._register(memory, answer)
        if answer == Answer():
            self._creations[memory.token] = call, full_answer
        return full_answer

    def release(self, token: int) -> bool:
        """Forgets a memory object, and returns whether the token belonged to a memory object."""
        memory, creation = self.live.pop(token, None), self._creations.pop(token, None)
        if memory and creation and not memory.reallocations:
            if len(self._released) > _MAX_RELEASED_BUFFER_KINDS:
                self._released.clear()
            self._released.setdefault(creation[0], []).append((memory, creation[1]))
        return memory is not None

    def new_sub_buffer(self, call: NewSubBuffer, site: str | None) -> Answer:
        """Answers clCreateSubBuffer."""
        parent = self[call.parent]
        refusals = buffers.cl_mem_new_sub_buffer(self._target, parent, call.flags, call.region)
        if (
            answer := self._journal.check_call(call, "clCreateSubBuffer", refusals, site)
        ).ends_call:
            return answer
        return self._register(buffers.sub_buffer(parent, call.flags, *call.region), answer)

    def new_svm(self, call: NewSvm, site: str | None) -> Answer:
        """Answers clSVMAlloc."""
        refusals = buffers.cl_mem_svm_allocate(self._target, *call)
        if (answer := self._journal.check_call(call, "clSVMAlloc", refusals, site)).ends_call:
            return answer
        return self._register(MemoryObject("svm", call.flags, call.size, is_userptr=True), answer)

    def new_image(self, call: Image, site: str | None) -> Answer:
        """Answers clCreateImage.

        If creating the image reallocates its buffer, the layer's cached answers become invalid.
        """
        buffer = self[call.buffer]
        refusals = images.clCreateImage(self._target, call, buffer)
        if (answer := self._journal.check_call(call, call.function, refusals, site)).ends_call:
            return answer
        reallocations = buffer.reallocations
        image = images.cl_mem_image_init(self._target, call, buffer)
        return self._register(
            image, answer._replace(clears_cache=buffer.reallocations != reallocations)
        )

    def _register(self, memory: MemoryObject, answer: Answer) -> Answer:
        """Assigns a token to a new memory object, and tells the backend how to create it."""
        memory.token = next(self._tokens)
        self.live[memory.token] = memory
        extent = whole_object(memory)
        is_image = memory.kind == "image"
        is_2d_over_buffer = memory.image.kind == "IMAGE2D" and memory.parent
        reply = NewMemory(
            token=memory.token,
            traits=MemoryTraits(
                start=extent.start,
                end=extent.end,
                is_read_only=bool(memory.flags & Memory.READ_ONLY),
                is_shared=memory.is_userptr,
                owns_host_memory=bool(memory.flags & Memory.ALLOC_HOST_PTR),
                needs_launch_check=may_fail_to_bind(memory),
            ),
            # The layer maps an image by reading it, which the backend would refuse if the
            # CL_MEM_HOST_* flags were set.
            backend_flags=memory.flags & ~int(buffers.HOST_ACCESS) if is_image else memory.flags,
            backend_size=memory.size,
            image_format=memory.image.format if is_image else "",
            extension="cl_khr_image2d_from_buffer" if is_2d_over_buffer else "",
        )
        return answer._replace(reply=reply, is_cacheable=False)
