"""Registers the operations of `simd` with Numba, as the compiler's portable vector instructions."""

import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.extending import models, register_model

from engine.jit import intrinsics, simd
from engine.jit.intrinsics import INDEX, INTEGER, CallSite, giving
from engine.jit.simd import WIDTH

REGISTER = ir.VectorType(ir.FloatType(), WIDTH)
ZEROS = ir.Constant(REGISTER, None)
ALIGNMENT = 4


class VectorType(types.Type):
    def __init__(self, registers: int) -> None:
        self.registers = registers
        super().__init__(f"Vector{registers}")


@register_model(VectorType)
class VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        super().__init__(manager, vector, ir.ArrayType(REGISTER, vector.registers))


class VectorCallSite(CallSite):
    def registers(self, place: int) -> list[Any]:
        """An argument's registers. A number fills as many as the result has."""
        if isinstance(self.types[place], VectorType):
            return cgutils.unpack_tuple(self.builder, self.values[place])
        number = self.context.cast(self.builder, self.values[place], self.types[place], types.float32)
        return [self.repeated(number)] * self.result.registers

    def repeated(self, number: Any) -> Any:
        vector = self.builder.insert_element(ir.VectorType(number.type, WIDTH)(None), number, INDEX(0))
        return self.shuffled(vector, vector, [0] * WIDTH)

    def shuffled(self, first: Any, second: Any, places: list[int]) -> Any:
        return self.builder.shuffle_vector(first, second, ir.VectorType(INDEX, WIDTH)(places))

    def pointer(self, place: int, start: Any, count: Any) -> Any:
        """Where a register's worth of an array begins, of which `count` values are used."""
        builder, array = self.builder, self.array(place)
        if config.BOUNDSCHECK:
            used = builder.select(builder.icmp_signed("<", count, INTEGER(WIDTH)), count, INTEGER(WIDTH))
            with builder.if_then(builder.icmp_signed(">", used, INTEGER(0))):
                for index in (start, builder.add(start, builder.sub(used, INTEGER(1)))):
                    cgutils.do_boundscheck(self.context, builder, index, array.nitems)
        return builder.bitcast(builder.gep(array.data, [start]), REGISTER.as_pointer())

    def for_registers(self, place: int, registers: int, whole: Callable[..., Any], masked: Callable[..., Any]) -> None:
        """Visit the registers of (array, start, count), with masks only if `count` cuts the vector short."""
        builder, start, count = self.builder, self.integer(place + 1), self.integer(place + 2)
        counts = [builder.sub(count, INTEGER(part * WIDTH)) for part in range(registers)]
        pointers = [self.pointer(place, builder.add(start, INTEGER(n * WIDTH)), left) for n, left in enumerate(counts)]
        with builder.if_else(builder.icmp_signed(">=", counts[-1], INTEGER(WIDTH)), likely=True) as (full, short):
            with full:
                for part, pointer in enumerate(pointers):
                    whole(part, pointer)
            with short:
                places = ir.VectorType(INDEX, WIDTH)(list(range(WIDTH)))
                for part, (pointer, left) in enumerate(zip(pointers, counts, strict=True)):
                    masked(part, pointer, builder.icmp_signed("<", places, self.repeated(builder.trunc(left, INDEX))))


register_intrinsic = partial(intrinsics.register_intrinsic, site=VectorCallSite)


def first_vector(*arguments: Any) -> VectorType | None:
    return next((argument for argument in arguments if isinstance(argument, VectorType)), None)


def elementwise(compute: Callable[..., Any]) -> Callable[[VectorCallSite], Any]:
    def emit(site: VectorCallSite) -> list[Any]:
        arguments = [site.registers(place) for place in range(len(site.values))]
        return [compute(site, *registers) for registers in zip(*arguments, strict=True)]

    return emit


def arithmetic(name: str) -> Callable[[VectorCallSite], Any]:
    # "contract" lets a product and a sum become one instruction.
    return elementwise(lambda site, left, right: getattr(site.builder, name)(left, right, flags=["contract"]))


def square_root(site: VectorCallSite, values: Any) -> Any:
    return site.instruction(f"llvm.sqrt.v{WIDTH}f32", REGISTER, values)


def power_of_two(site: VectorCallSite, exponents: Any) -> Any:
    # The sum holds the biased exponent in its lowest bits, from where it is moved to its place in a float.
    builder, integers = site.builder, ir.VectorType(INDEX, WIDTH)
    biased = builder.bitcast(builder.fadd(exponents, REGISTER([2.0**23 + 127] * WIDTH)), integers)
    return builder.bitcast(builder.shl(biased, integers([23] * WIDTH)), REGISTER)


def emit_total(site: VectorCallSite) -> Any:
    builder, reach = site.builder, WIDTH
    values = reduce(builder.fadd, site.registers(0))
    while reach := reach // 2:
        values = builder.fadd(values, site.shuffled(values, values, [place ^ reach for place in range(WIDTH)]))
    return builder.extract_element(values, INDEX(0))


def choice(test: str) -> Callable[[VectorCallSite], Any]:
    def choose(site: VectorCallSite, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
        return site.builder.select(site.builder.fcmp_ordered(test, left, right), then, otherwise)

    return elementwise(choose)


def emit_load(site: VectorCallSite) -> list[Any]:
    builder, name = site.builder, f"llvm.masked.load.v{WIDTH}f32.p0"
    cells = [cgutils.alloca_once(builder, REGISTER) for _ in range(site.result.registers)]
    site.for_registers(
        len(site.values) - 3,
        len(cells),
        lambda part, at: builder.store(builder.load(at, align=ALIGNMENT), cells[part]),
        lambda part, at, mask: builder.store(
            site.instruction(name, REGISTER, at, INDEX(ALIGNMENT), mask, ZEROS), cells[part]
        ),
    )
    return [builder.load(cell) for cell in cells]


def emit_store(site: VectorCallSite) -> None:
    registers, name = site.registers(3), f"llvm.masked.store.v{WIDTH}f32.p0"
    site.for_registers(
        0,
        len(registers),
        lambda part, at: site.builder.store(registers[part], at, align=ALIGNMENT),
        lambda part, at, mask: site.instruction(name, ir.VoidType(), registers[part], at, INDEX(ALIGNMENT), mask),
    )


def prefetching(writes: bool) -> Callable[[VectorCallSite], None]:
    def emit(site: VectorCallSite) -> None:
        at, nearest_cache, data = site.builder.gep(site.array(0).data, [site.integer(1)]), INDEX(3), INDEX(1)
        site.instruction("llvm.prefetch.p0", ir.VoidType(), at, INDEX(int(writes)), nearest_cache, data)

    return emit


def emit_length(site: VectorCallSite) -> Any:
    return INTEGER(site.types[0].registers * WIDTH)


def emit_nonzero_bits(site: VectorCallSite) -> Any:
    builder, bits = site.builder, INTEGER(0)
    for part, values in enumerate(site.registers(0)):
        flags = builder.bitcast(builder.fcmp_unordered("!=", values, ZEROS), ir.IntType(WIDTH))
        bits = builder.or_(bits, builder.shl(builder.zext(flags, INTEGER), INTEGER(part * WIDTH)))
    return bits


def emit_transpose(site: VectorCallSite) -> None:
    builder, half = site.builder, WIDTH // 2

    def row(place: int, index: int) -> Any:
        start = builder.add(site.integer(place + 1), builder.mul(site.integer(place + 2), INTEGER(index)))
        return site.pointer(place, start, INTEGER(WIDTH))

    rows = [builder.load(row(0, index), align=ALIGNMENT) for index in range(WIDTH)]
    # Interleaving the upper rows with the lower ones log2(WIDTH) times transposes the square.
    zipped = [[side * WIDTH + first + place for place in range(half) for side in (0, 1)] for first in (0, half)]
    for _ in range(half.bit_length()):
        rows = [site.shuffled(rows[index], rows[index + half], places) for index in range(half) for places in zipped]
    for index, values in enumerate(rows):
        builder.store(values, row(3, index), align=ALIGNMENT)


for _name, _operators in {
    "fadd": (operator.add, operator.iadd),
    "fsub": (operator.sub, operator.isub),
    "fmul": (operator.mul, operator.imul),
    "fdiv": (operator.truediv, operator.itruediv),
}.items():
    for _operator in _operators:
        _mixes = (VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType)
        register_intrinsic(_operator, first_vector, arithmetic(_name), *_mixes)
register_intrinsic(len, lambda vector: first_vector(vector) and types.int64, emit_length, (VectorType,))
register_intrinsic(simd.sqrt, first_vector, elementwise(square_root))
register_intrinsic(simd.power_of_two, first_vector, elementwise(power_of_two))
register_intrinsic(simd.total, giving(types.float32), emit_total)
register_intrinsic(simd.where_less, first_vector, choice("<"))
register_intrinsic(simd.where_equal, first_vector, choice("=="))
register_intrinsic(
    simd.zeros,
    lambda count: VectorType(count.literal_value),
    lambda site: [ZEROS] * site.result.registers,
    literal=True,
)
register_intrinsic(simd.load, giving(VectorType(1)), emit_load)
register_intrinsic(simd.load_like, first_vector, emit_load)
register_intrinsic(simd.store, giving(types.none), emit_store)
register_intrinsic(simd.prefetch, giving(types.none), prefetching(writes=False))
register_intrinsic(simd.prefetch_to_write, giving(types.none), prefetching(writes=True))
register_intrinsic(simd.transpose_square, giving(types.none), emit_transpose)
register_intrinsic(simd.nonzero_bits, giving(types.uint64), emit_nonzero_bits)
register_intrinsic(
    simd.lowest_bit, giving(types.uint64), lambda site: site.builder.cttz(site.integer(0), cgutils.true_bit)
)
register_intrinsic(simd.bit_count, giving(types.int64), lambda site: site.builder.ctpop(site.integer(0)))
