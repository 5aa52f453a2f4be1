"""Runs one work-item of a kernel in Beignet's own IR, to find the bytes that it really accesses.

It knows only the integer instructions that loads, stores and copies of structs need.
"""

import operator
import re
from collections import defaultdict

ARITHMETIC = {
    "ADD": operator.add,
    "SUB": operator.sub,
    "MUL": operator.mul,
    "AND": operator.and_,
    "OR": operator.or_,
    "XOR": operator.xor,
    "SHL": operator.lshift,
    "SHR": operator.rshift,
    "EQ": operator.eq,
    "NE": operator.ne,
    "LT": operator.lt,
    "LE": operator.le,
    "GT": operator.gt,
    "GE": operator.ge,
    "MOV": lambda value: value,
    "CVT": lambda value: value,
    "SEL": lambda condition, one, other: one if condition else other,
}
BUFFER_BYTES = 2**20


def size_of(type_name):
    return int(re.sub(r"\D", "", type_name) or {"float": 32, "double": 64}.get(type_name, 8)) // 8


def as_number(data):
    return int.from_bytes(bytes(data), "little")


def as_bytes(number, size):
    return (number % 256**size).to_bytes(size, "little")


def run_kernel(ir, arguments):
    """Runs a kernel. Each argument is a number, or a bytearray for a buffer or a struct."""
    registers, spaces = defaultdict(int), defaultdict(lambda: bytearray(BUFFER_BYTES))
    inputs = re.findall(r"decl_input\.(\w+)\S* %(\d+)", ir)
    global_bases = []
    for position, ((kind, register), value) in enumerate(zip(inputs, arguments, strict=True)):
        base = (position + 1) * BUFFER_BYTES
        registers[register] = value if kind == "value" else base
        if kind == "structure":  # Its own register holds its first bytes.
            registers[register] = as_number(value[:8])
        spaces[position + 1] = value
        global_bases += [base] * (kind == "global")
    sizes = {"byte": 1, "word": 2, "dword": 4, "qword": 8}
    for register, position, offset in re.findall(r"decl_pushed %(\d+) @\{(\d+),(\d+)\}", ir):
        size = sizes[re.search(rf"\.decl\.(\w+) %{register}\b", ir)[1]]
        registers[register] = as_number(arguments[int(position)][int(offset) :][:size])

    def locate(space, address, index):
        if space in ("private", "local"):
            return spaces[space], address % BUFFER_BYTES
        if space == "global" and int(index) - 2 < len(global_bases):
            address += global_bases[int(index) - 2]
        return spaces[address // BUFFER_BYTES], address % BUFFER_BYTES

    lines = [line for line in ir[ir.index("LABEL $0") :].splitlines() if line]
    labels = {
        found[1]: n
        for n, line in enumerate(lines)
        if (found := re.match(r"(?:LABEL |ENDIF -> label|ELSE -> label)\$(\d+)", line))
    }
    counter = 0
    while (line := lines[counter]) != "RET":
        counter += 1
        name, *types = re.match(r"[\w.]+", line)[0].split(".")
        operands = re.findall(r"%(\d+)", line)
        values = [registers[each] for each in operands]
        if name in ("IF", "WHILE", "BRA"):
            holds = not operands or bool(values[0]) != ("!<" in line)
            if holds != (name == "IF"):
                counter = labels[line.rpartition("$")[2]]
        elif name == "LOADI":
            registers[operands[0]] = int(line.split()[-1]) % 256 ** size_of(types[0])
        elif name in ("LOAD", "STORE"):
            size, is_load = size_of(types[0]), name == "LOAD"
            address = values[-1] if is_load else values[0]
            memory, start = locate(types[1], address, line.rpartition(":")[2])
            for n, register in enumerate(operands[:-1] if is_load else operands[1:]):
                span = slice(start + n * size, start + (n + 1) * size)
                if is_load:
                    registers[register] = as_number(memory[span])
                else:
                    memory[span] = as_bytes(registers[register], size)
        elif name == "BITCAST":
            results, sources = (re.findall(r"\d+", part) for part in re.findall(r"\{.*?\}", line))
            data = b"".join(as_bytes(registers[each], size_of(types[1])) for each in sources)
            size = size_of(types[0])
            for n, register in enumerate(results):
                registers[register] = as_number(data[n * size : (n + 1) * size])
        elif name not in ("LABEL", "ENDIF", "SYNC"):
            sources = [value % 256 ** size_of(types[-1]) for value in values[1:]]
            registers[operands[0]] = int(ARITHMETIC[name](*sources)) % 256 ** size_of(types[0])
