"""Draws copies and fills near the limits of the GPU's fields, and checks the driver's launches.

Beignet runs these commands as kernels of its own. No kernel executes here, so the test decodes each
launch's surfaces and walker, and checks that they cover the region that the command asked for.
"""

import json
import os
import subprocess
from contextlib import contextmanager
from math import gcd, prod
from typing import NamedTuple

from gensim.driver.calls.memory import Image
from gensim.tools.run.layer import calls
from tests.real_driver.pair import CALLER, GPUS
from tests.real_driver.programs import KINDS, NO_EVENTS, words
from tests.real_driver.questions import description
from tests.tools.run.in_process import SOME_POINTER, Program, command

# The (channel order, channel type) of an unsigned integer format for each size of pixel.
FORMATS = {
    1: (0x10B0, 0x10DA),
    2: (0x10B0, 0x10DB),
    4: (0x10B5, 0x10DA),
    8: (0x10B5, 0x10DB),
    16: (0x10B5, 0x10DC),
}
# The size of a pixel in each of the GPU's formats that those images, or Beignet's kernels, use.
SURFACE_PIXELS = {0x143: 1, 0x10D: 2, 0x0CB: 4, 0x0D7: 4, 0x083: 8, 0x002: 16}
BUFFER_SURFACE = 4
GROUP_SIDES = 16, 4, 4


class Surface(NamedTuple):
    """The fields of a surface's state. The GPU stores each size minus 1."""

    kind: int
    format: int
    width: int
    height: int
    depth: int
    pitch: int

    @property
    def buffer_bytes(self):
        return (self.depth << 21 | self.height << 7 | self.width) + 1


class Request(NamedTuple):
    """What a command needs from its launch."""

    region: tuple
    """The bytes, rows and slices to process."""
    unit: int | None
    """The most bytes that one work-item processes, or None for one pixel of the bound image."""
    buffer_ends: tuple = ()
    image_end: tuple = ()
    image_pitch: int = 0


def shortfall(request, surfaces, walker):
    """Describes how a launch fails to cover a request, or returns "" if it covers all of it."""
    images = [surface for surface in surfaces if surface.kind != BUFFER_SURFACE]
    sizes = sorted(surface.buffer_bytes for surface in surfaces if surface.kind == BUFFER_SURFACE)
    ends = sorted(request.buffer_ends, reverse=True)
    if len(sizes) < len(ends) or any(
        end > size for end, size in zip(ends, sizes[::-1], strict=False)
    ):
        return f"buffers of {sizes} bytes"
    assert bool(images) == bool(request.image_end)
    for image in images:
        bound = (image.width + 1) * SURFACE_PIXELS[image.format], image.height + 1, image.depth + 1
        if any(end > side for end, side in zip(request.image_end, bound, strict=True)):
            return f"an image of {bound}"
        if request.image_pitch not in (0, image.pitch + 1):
            return f"a pitch of {image.pitch + 1}"
    dwords = [int(dword, 16) for dword in walker.split()]
    threads, *groups, mask = (
        dwords[n] for n in ((2, 4, 6, 8, 9) if len(dwords) == 11 else (4, 7, 10, 12, 13))
    )
    simd = 8 << (threads >> 30)
    items = (threads & 63) * simd + (mask & (1 << simd) - 1).bit_count()
    local = [
        min(side, 1) if extent == 1 else side
        for extent, side in zip(request.region, GROUP_SIDES, strict=True)
    ]
    local[0] = items // prod(local[1:])
    local[0] *= request.unit or SURFACE_PIXELS[images[0].format]
    reached = [count * side for count, side in zip(groups, local, strict=True)]
    if any(extent > reach for extent, reach in zip(request.region, reached, strict=True)):
        return f"a walker that reaches {reached}"
    return ""


class Trial:
    """Makes the same objects and one command on the real driver and in a gensim session."""

    def __init__(self, call, pci_id, random):
        self.call, self.random = call, random
        self.program, self.names = Program(pci_id, "debian"), []

    def near(self, *limits):
        return max(
            1, self.random.choice(limits) + self.random.choice((-16, -4, -1, 0, 0, 1, 3, 4, 16))
        )

    def span(self, size, unit=1):
        """Draws the start and length of a range, which often touches an end."""
        count = size // unit
        length = self.random.choice((count, self.random.randint(1, count), min(count, 4), 1))
        start = self.random.choice((0, count - length, self.random.randint(0, count - length)))
        return start * unit, length * unit

    def create(self, real_call, simulated_call):
        name = f"x{len(self.names)}"
        self.names.append(name)
        assert self.call(f"{name}={real_call[0]}", *real_call[1:], 0, "status") == 0, real_call
        return name, self.program.memory(self.program.ask(simulated_call).reply.token)

    def buffer(self, size):
        size += -size % 4
        return self.create(("clCreateBuffer", "context", 1, size), calls.NewBuffer(1, size))

    def image(self, kind, pixel, sides, pitch=0):
        name, memory = self.buffer(pitch * sides[1]) if pitch else (0, None)
        shape = description(KINDS[kind], *sides, sides[2], pitch, backing=name)
        simulated = Image("clCreateImage", 1, *FORMATS[pixel], KINDS[kind], *sides)._replace(
            array_size=sides[2], row_pitch=pitch, buffer=memory.token if memory else 0
        )
        return self.create(
            ("clCreateImage", "context", 1, {"ints": FORMATS[pixel]}, shape), simulated
        )

    def enqueue(self, function, *arguments, **transfer):
        self.text = f"{function} {arguments}"
        assert self.call(f"clEnqueue{function}", "queue", *arguments, *NO_EVENTS) == 0, self.text
        self.call("clFinish", "queue")
        self.program.ask(command(f"clEnqueue{function}", **transfer))

    def buffer_command(self):
        size = min(
            self.near(2**7, 2**21, 2**30, 2**31), self.program.query("CL_DEVICE_MAX_MEM_ALLOC_SIZE")
        )
        (name, memory), (other_name, other) = self.buffer(size), self.buffer(size)
        function = self.random.choice(("CopyBuffer", "FillBuffer", "CopyBufferRect"))
        if function == "FillBuffer":
            pattern = self.random.choice([n for n in (1, 2, 4, 8, 64, 128) if n <= size])
            start, length = self.span(size, pattern)
            self.enqueue(
                function,
                name,
                {"zeros": 128},
                pattern,
                start,
                length,
                memory=memory,
                pointer=SOME_POINTER,
                pattern_size=pattern,
                offset=start,
                size=length,
            )
            unit = max(pattern, 4 if gcd(start, length) % 4 == 0 else 1)
            return Request((length, 1, 1), unit, (start + length,))
        if function == "CopyBuffer":
            start, length = self.span(size)
            self.enqueue(
                function,
                name,
                other_name,
                start,
                0,
                length,
                source=memory,
                destination=other,
                source_offset=start,
                size=length,
            )
            return Request(
                (length, 1, 1), 16 if gcd(start, length) % 16 == 0 else 4, (start + length, length)
            )
        rows = self.random.choice((1, 2, 5))
        pitch = size // rows
        region = self.span(pitch - 1)[1], rows, 1
        self.enqueue(
            function,
            name,
            other_name,
            words(0, 0, 0),
            words(0, 0, 0),
            words(*region),
            pitch,
            0,
            pitch,
            0,
            source=memory,
            destination=other,
            origin=(0, 0, 0),
            source_origin=(0, 0, 0),
            region=region,
            row_pitch=pitch,
            other_row_pitch=pitch,
        )
        end = (rows - 1) * pitch + region[0]
        return Request(region, 4 if gcd(region[0], pitch) % 4 == 0 else 1, (end, end))

    def image_command(self):
        choose = self.random.choice
        function = choose(("CopyImageToBuffer", "CopyBufferToImage", "CopyImage", "FillImage"))
        kinds = ("2D", "3D") if "Buffer" in function else ("2D", "3D", "1D", "2D_ARRAY")
        kind, pixel = choose(kinds), choose(list(FORMATS))
        # Only one side besides the width is long, so that the image fits in memory.
        sides = [min(self.near(16, 2**14 // pixel, 2**15 // pixel, 8192), 8192), 1, 1]
        if kind != "1D":
            axis, limit = choose(((1, 8192),) if kind == "2D" else ((1, 8192), (2, 2048)))
            sides[axis] = min(self.near(4, limit), limit)
        pitch = 0
        if kind == "2D" and choose((0, 0, 1)):
            sides[1], pitch = choose((1, 2, 5)), 2**18 + choose((-64, 0, 64, 2**18))
        name, image = self.image(kind, pixel, sides, pitch)
        origin, region = zip(*map(self.span, sides), strict=True)
        box = words(*origin), words(*region)
        where, buffer_ends = {"origin": origin, "region": region}, ()
        if function == "FillImage":
            self.enqueue(
                function, name, {"zeros": 16}, *box, memory=image, pointer=SOME_POINTER, **where
            )
        elif function == "CopyImage":
            other_name, other = self.image(kind, pixel, sides, pitch)
            self.enqueue(
                function,
                name,
                other_name,
                box[0],
                *box,
                source=image,
                destination=other,
                source_origin=origin,
                **where,
            )
        else:
            offset = choose((0, 0, 1, 4, 16))
            buffer_ends = (offset + prod(region) * pixel,)
            other_name, other = self.buffer(*buffer_ends)
            if function == "CopyImageToBuffer":
                self.enqueue(
                    function,
                    name,
                    other_name,
                    *box,
                    offset,
                    source=image,
                    destination=other,
                    offset=offset,
                    **where,
                )
            else:
                self.enqueue(
                    function,
                    other_name,
                    name,
                    offset,
                    *box,
                    source=other,
                    destination=image,
                    offset=offset,
                    **where,
                )
        self.text += f" on a {kind} image of {sides}, with {pixel}-byte pixels and pitch {pitch}"
        end = [start + side for start, side in zip(origin, region, strict=True)]
        end[0] *= pixel
        return Request(
            (region[0] * pixel, *region[1:]),
            None,
            buffer_ends,
            tuple(end),
            pitch if sides[1] > 1 else 0,
        )


@contextmanager
def trials(real_driver, generation):
    """Yields a function that runs one trial, and returns its text, shortfall and gensim's codes."""
    pci_id, aperture = GPUS[generation]
    log = real_driver.folder / "surfaces"
    environment = os.environ | real_driver.variables(pci_id)
    environment |= {"STAND_IN_APERTURE_GIB": str(aperture), "STAND_IN_SURFACES": str(log)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(CALLER, env=environment, text=True, **pipes) as child:

        def call(*arguments):
            print(json.dumps(arguments), file=child.stdin, flush=True)
            return json.loads(child.stdout.readline())[0]

        def run(random):
            call("clFinish", "queue")  # The driver's self-test has then run.
            log.write_text("")
            real_driver.take_walkers()
            trial = Trial(call, pci_id, random)
            request = random.choice(
                (trial.buffer_command, trial.image_command, trial.image_command)
            )()
            surfaces = [Surface(*json.loads(line)) for line in log.read_text().splitlines()]
            (walker,) = real_driver.take_walkers()
            for name in trial.names:
                call("clReleaseMemObject", name)
            codes = {finding.check for finding in trial.program.session.outcome().refused_calls}
            return trial.text, shortfall(request, surfaces, walker), codes

        yield run
