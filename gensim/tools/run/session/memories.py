"""A session's live memory objects, each with the history that Beignet's answers depend on."""

from collections.abc import Iterator

from device_tables import Target
from gensim.driver.calls import buffers, images
from gensim.driver.calls.arguments import may_fail_to_bind
from gensim.driver.calls.memory import NO_MEMORY, Image, MemoryObject, Pointer
from gensim.tools.run.answers import Answer, NewMemory
from gensim.tools.run.calls import Address, NewBuffer, NewSubBuffer, NewSvm

from .journal import Journal


class Memories:
    """Answers the calls that make buffers, images and shared virtual memory, and keeps those."""

    def __init__(
        self, target: Target, journal: Journal, tokens: Iterator[int], live: dict[int, MemoryObject]
    ) -> None:
        self._target, self._journal, self._tokens = target, journal, tokens
        self.live = live
        """By token."""

    def __getitem__(self, token: int) -> MemoryObject:
        return self.live.get(token, NO_MEMORY)

    def pointer(self, address: Address) -> Pointer:
        """Gives a pointer with the allocation that its token stands for."""
        return Pointer(not address.is_given, self[address.svm], address.svm_offset)

    def new_buffer(self, call: NewBuffer, site: str | None) -> Answer:
        """Answers clCreateBuffer."""
        given = self._target, call.flags, call.size, self.pointer(call.pointer)
        answer = self._journal.answer_to(
            call, "clCreateBuffer", buffers.cl_mem_new_buffer(*given), site
        )
        if answer.ends_call:
            return answer
        return self._keep(buffers.cl_mem_allocate(*given, call.place_in_page), answer)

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
        self.live[token := next(self._tokens)] = memory
        is_image = memory.kind == "image"
        reply = NewMemory(
            token=token,
            is_watched=may_fail_to_bind(memory),
            # The layer maps an image by reading it, which these flags would make the host refuse.
            hosts_flags=memory.flags & ~int(buffers.HOST_ACCESS) if is_image else memory.flags,
            hosts_size=memory.size,
            image_format=memory.image.format if is_image else "",
        )
        return answer._replace(reply=reply, may_remember=False)
