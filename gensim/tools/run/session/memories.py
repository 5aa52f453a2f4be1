"""A session's live memory objects, each with the history that Beignet's answers depend on."""

from collections.abc import Iterator
from contextlib import suppress

from device_tables import Target
from device_tables.opencl import Memory
from gensim.driver.calls import buffers, images
from gensim.driver.calls.arguments import may_fail_to_bind
from gensim.driver.calls.memory import NO_MEMORY, Image, MemoryObject
from gensim.driver.calls.timing import all_bytes_of
from gensim.tools.run.layer.answers import Answer, MemoryTraits, NewMemory
from gensim.tools.run.layer.calls import NewBuffer, NewSubBuffer, NewSvm

from .journal import Journal

_MAX_KINDS_KEPT = 1000


class Memories:
    """Answers the calls that make buffers, images and shared virtual memory, and keeps those."""

    def __init__(
        self, target: Target, journal: Journal, tokens: Iterator[int], live: dict[int, MemoryObject]
    ) -> None:
        self._target, self._journal, self._tokens = target, journal, tokens
        self.live = live
        """By token."""
        self._made_by: dict[int, tuple[NewBuffer, Answer]] = {}
        self._released: dict[NewBuffer, list[tuple[MemoryObject, Answer]]] = {}
        """A like buffer gets the token of one of these, and so the answers that the layer has."""

    def __getitem__(self, token: int) -> MemoryObject:
        return self.live.get(token, NO_MEMORY)

    def new_buffer(self, call: NewBuffer, site: str | None) -> Answer:
        """Answers clCreateBuffer."""
        with suppress(KeyError, IndexError):
            memory, answer = self._released[call].pop()
            self.live[memory.token], self._made_by[memory.token] = memory, (call, answer)
            return answer
        given = self._target, call.flags, call.size, call.pointer
        answer = self._journal.answer_to(
            call, "clCreateBuffer", buffers.cl_mem_new_buffer(*given), site
        )
        if answer.ends_call:
            return answer
        memory = buffers.cl_mem_allocate(*given, call.place_in_page)
        made = self._keep(memory, answer)
        if answer == Answer():
            self._made_by[memory.token] = call, made
        return made

    def release(self, token: int) -> bool:
        """Drops a memory object, and tells whether the token was that of one."""
        memory, made = self.live.pop(token, None), self._made_by.pop(token, None)
        if memory and made and not memory.moves:
            if len(self._released) > _MAX_KINDS_KEPT:
                self._released.clear()
            self._released.setdefault(made[0], []).append((memory, made[1]))
        return memory is not None

    def new_sub_buffer(self, call: NewSubBuffer, site: str | None) -> Answer:
        """Answers clCreateSubBuffer."""
        parent = self[call.parent]
        refusals = buffers.cl_mem_new_sub_buffer(self._target, parent, call.flags, call.region)
        if (answer := self._journal.answer_to(call, "clCreateSubBuffer", refusals, site)).ends_call:
            return answer
        return self._keep(buffers.sub_buffer(parent, call.flags, *call.region), answer)

    def new_svm(self, call: NewSvm, site: str | None) -> Answer:
        """Answers clSVMAlloc."""
        refusals = buffers.cl_mem_svm_allocate(self._target, *call)
        if (answer := self._journal.answer_to(call, "clSVMAlloc", refusals, site)).ends_call:
            return answer
        return self._keep(MemoryObject("svm", call.flags, call.size, is_userptr=True), answer)

    def new_image(self, call: Image, site: str | None) -> Answer:
        """Answers clCreateImage. One that moves its buffer changes what other calls will get."""
        buffer = self[call.buffer]
        refusals = images.clCreateImage(self._target, call, buffer)
        if (answer := self._journal.answer_to(call, call.function, refusals, site)).ends_call:
            return answer
        moves = buffer.moves
        image = images.cl_mem_image_init(self._target, call, buffer)
        return self._keep(image, answer._replace(outdates_others=buffer.moves != moves))

    def _keep(self, memory: MemoryObject, answer: Answer) -> Answer:
        """Gives new memory a token, and adds to the answer how the host is to make it."""
        memory.token = next(self._tokens)
        self.live[memory.token] = memory
        _, start, end, _ = all_bytes_of(memory)
        is_image = memory.kind == "image"
        reply = NewMemory(
            token=memory.token,
            traits=MemoryTraits(
                start=start,
                end=end,
                is_read_only=bool(memory.flags & Memory.READ_ONLY),
                is_shared=memory.is_userptr,
                is_watched=may_fail_to_bind(memory),
            ),
            # The layer maps an image by reading it, which these flags would make the host refuse.
            backend_flags=memory.flags & ~int(buffers.HOST_ACCESS) if is_image else memory.flags,
            backend_size=memory.size,
            image_format=memory.image.format if is_image else "",
        )
        return answer._replace(reply=reply, may_remember=False)
