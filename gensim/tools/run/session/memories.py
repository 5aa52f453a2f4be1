"""A session's live memory objects, each with the history that Beignet's answers depend on."""

from itertools import count

from device_tables import Target
from gensim.driver.calls import buffers, images
from gensim.driver.calls.arguments import may_fail_to_bind
from gensim.driver.calls.memory import NO_MEMORY, Image, MemoryObject, Pointer
from gensim.tools.run.calls import Answer, NewBuffer, NewSubBuffer, NewSvm

from .journal import Journal


class Memories:
    def __init__(self, target: Target, journal: Journal) -> None:
        self._target, self._journal = target, journal
        self.live: dict[int, MemoryObject] = {}
        """By token."""
        self._tokens = count(2**48)  # No program or kernel has one of these.

    def __getitem__(self, token: int) -> MemoryObject:
        return self.live.get(token, NO_MEMORY)

    def pointer(self, token: int, offset: int) -> Pointer:
        return Pointer(self[token], offset)

    def _kept(self, answer: Answer, memory: MemoryObject, *numbers: int) -> Answer:
        self.live[token := next(self._tokens)] = memory
        return answer._replace(
            token=token, numbers=numbers, is_watched=may_fail_to_bind(memory), may_remember=False
        )

    def new_buffer(self, call: NewBuffer, site: str | None) -> Answer:
        given = self._target, call.flags, call.size, self.pointer(*call.pointer)
        answer = self._journal.answer_to("clCreateBuffer", buffers.cl_mem_new_buffer(*given), site)
        if answer.ends_call:
            return answer
        buffer = buffers.cl_mem_allocate(*given, call.place_in_page)
        return self._kept(answer, buffer, buffer.size)

    def new_sub_buffer(self, call: NewSubBuffer, site: str | None) -> Answer:
        parent = self[call.parent]
        refusals = buffers.cl_mem_new_sub_buffer(self._target, parent, call.flags, call.region)
        if (answer := self._journal.answer_to("clCreateSubBuffer", refusals, site)).ends_call:
            return answer
        return self._kept(Answer(), buffers.sub_buffer(parent, call.flags, *call.region))

    def new_svm(self, call: NewSvm, site: str | None) -> Answer:
        refusals = buffers.cl_mem_svm_allocate(self._target, *call)
        if (answer := self._journal.answer_to("clSVMAlloc", refusals, site)).ends_call:
            return answer
        return self._kept(Answer(), MemoryObject("svm", call.flags, call.size, is_userptr=True))

    def new_image(self, call: Image, site: str | None) -> Answer:
        buffer = self[call.buffer]
        answer = self._journal.answer_to(
            call.function, images.clCreateImage(self._target, call, buffer), site
        )
        if answer.ends_call:
            return answer
        image = images.cl_mem_image_init(self._target, call, buffer)
        answer = answer._replace(text=call.format, outdates_others=call.kind == "IMAGE1D_BUFFER")
        # The layer maps an image by reading it, which these flags would make the host refuse.
        return self._kept(answer, image, call.flags & ~int(buffers.HOST_ACCESS))
