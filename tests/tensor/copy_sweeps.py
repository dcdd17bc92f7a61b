"""Each form of cp.async, its bulk and tensor forms, mbarrier, and a cluster's shared memory."""
import dataclasses
import itertools

from tensor_sweep import Sweep, offset_of, vector

ELEMENT_SIZES = [1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4]
COMPLETE = "mbarrier::complete_tx::bytes"


@dataclasses.dataclass
class TensorMap:
    """The arguments of cuTensorMapEncodeTiled, or with `corners` of cuTensorMapEncodeIm2col."""
    element: int
    sizes: tuple
    box: tuple
    swizzle: int = 0
    steps: tuple = (1, ) * 5
    nan: int = 0
    corners: tuple = ()
    pool: str = "index"
    output: int | None = None

    def strides(self):
        row = -(-self.sizes[0] * ELEMENT_SIZES[self.element] // 16) * 16
        return list(
            itertools.accumulate(self.sizes[1:-1], lambda stride, size: stride * size, initial=row))

    def bytes(self):
        counts = self.box if self.corners else [self.box[0]] + [
            -(-n // s) for n, s in zip(self.box[1:], self.steps[1:])]
        return list(itertools.accumulate(counts,
                                         lambda x, y: x * y))[-1] * ELEMENT_SIZES[self.element]


def wait(sweep, size=None):
    """Gives up in the end, so that a wrong count cannot hang a GPU."""
    label = f"wait{len(sweep.lines)}"
    if size is not None:
        sweep.add(f"@%first mbarrier.arrive.expect_tx.shared.b64 _, [barrier], {size}")
    sweep.add("mov.u32 %t0, 0", f"{label}:",
              "mbarrier.test_wait.parity.acquire.cluster.shared.b64 %p, [barrier], 0",
              "add.u32 %t0, %t0, 1", "setp.lt.and.u32 %p, %t0, 1000000, !%p", f"@%p bra {label}")


def prepare(sweep, size, count=1):
    sweep.add("bar.sync 0", f"@%first mbarrier.init.shared.b64 [barrier], {count}")
    sweep.fill_shared("bits", size)


def copies():
    sweep = Sweep("copies")
    for size, rest in ((4, ""), (8, ""), (16, ""), (16, ", %e0"), (8, ", %first")):
        sweep.fill_shared("bits", 512)
        sweep.add("rem.u32 %e0, %thread, 17",
                  f"cp.async.ca.shared.global [%tile16], [%in16], {size}{rest}",
                  "cp.async.wait_all", "bar.sync 0")
        sweep.keep_shared(f"cp.async {size}{rest}", 512)
    for increment in ("", ".noinc"):
        prepare(sweep, 512, 32)
        sweep.add("cp.async.cg.shared.global.L2::128B [%tile16], [%in16+512], 16",
                  f"cp.async.mbarrier.arrive{increment}.shared.b64 [barrier]",
                  *([] if increment else ["mbarrier.arrive.shared.b64 _, [barrier]"]))
        wait(sweep)
        sweep.keep_shared(f"cp.async.mbarrier.arrive{increment}", 512)
    prepare(sweep, 512)
    sweep.add(
        f"@%first cp.async.bulk.shared::cluster.global.{COMPLETE} [tile+32], [%in+48], 272, "
        "[barrier]"
    )
    wait(sweep, 272)
    sweep.keep_shared("cp.async.bulk to shared", 512)
    for form in ("", "add.u32", "add.u64", "add.f32", "add.f64", "add.noftz.f16", "add.noftz.bf16",
                 "min.s32", "max.u64", "min.s64", "min.f16", "max.bf16", "inc.u32", "dec.u32",
                 "and.b32", "or.b64", "xor.b32"):
        for pool in (form.split(".")[-1],
                     *(["tiny32"] if form == "add.f32" else ["odd16"] if ".f16" in form else [])):
            start = sweep.reserve(f"bulk {form} {pool}", 512)
            sweep.add(f"ld.global.v4.b32 {vector('t', 4)}, [%in16+{offset_of(pool) + 512}]",
                      f"st.global.v4.b32 [%out16+{start}], {vector('t', 4)}", "fence.acq_rel.gpu")
            sweep.fill_shared(pool, 512)
            name = "async.bulk.global.shared::cta.bulk_group"
            name = f"cp.reduce.{name}.{form}" if form else f"cp.{name}"
            sweep.add(f"@%first {name} [%out+{start}], [tile], 496", "cp.async.bulk.commit_group",
                      "cp.async.bulk.wait_group 0")
    steps = [
        "init.shared.b64 [barrier], 9", "arrive.noComplete.shared.b64 %x0, [barrier], 2",
        "pending_count.b64 %c0, %x0", "arrive_drop.noComplete.shared.b64 %x0, [barrier], 3",
        "pending_count.b64 %c1, %x0", "test_wait.shared.b64 %p, [barrier], %x0",
        "expect_tx.relaxed.cta.shared.b64 [barrier], 40", "arrive.shared.b64 %x0, [barrier], 4",
        "test_wait.shared.b64 %p, [barrier], %x0", "test_wait.parity.shared.b64 %p, [barrier], 1",
        "complete_tx.relaxed.cta.shared.b64 [barrier], 40",
        "try_wait.shared.b64 %p, [barrier], %x0", "test_wait.parity.shared.b64 %p, [barrier], 1",
        "arrive.noComplete.shared.b64 %x0, [barrier], 1", "pending_count.b64 %c2, %x0",
        "inval.shared.b64 [barrier]"]
    sweep.add("bar.sync 0", *(f"mov.u32 %c{index}, 0" for index in range(4)),
              "@!%first bra counted")
    for step in steps:
        sweep.add(f"mbarrier.{step}",
                  *(["shl.b32 %c3, %c3, 1", "@%p or.b32 %c3, %c3, 1"] if "%p" in step else []))
    sweep.add("counted:")
    sweep.keep("mbarrier counts", "c", 4)
    return sweep


def map_address(sweep, described):
    sweep.add(f"add.u64 %x0, %objects, {128 * len(sweep.objects)}")
    sweep.objects.append(described)


def at(coordinates):
    return "[%x0, {" + ", ".join(map(str, coordinates)) + "}]"


def add_load(sweep, described, coordinates, start=0, offsets=()):
    map_address(sweep, described)
    prepare(sweep, 2048)
    mode, rest = (".im2col", ", {" + ", ".join(map(str, offsets)) + "}") if offsets else (".tile",
                                                                                          "")
    sweep.add(
        f"@%first cp.async.bulk.tensor.{len(coordinates)}d.shared::cluster.global{mode}.{COMPLETE} "
        f"[tile+{start}], {at(coordinates)}, [barrier]{rest}")
    wait(sweep, described.bytes())
    sweep.keep_shared(f"load {described} {coordinates} {start} {offsets}", 2048)


def add_store(sweep, described, coordinates, reduction=""):
    described.output = sweep.reserve(f"store {described} {coordinates} {reduction}", 2048)
    map_address(sweep, described)
    sweep.fill_shared(described.pool, 2048)
    name = (f"cp{'.reduce' * bool(reduction)}.async.bulk.tensor.{len(coordinates)}d"
            f".global.shared::cta{reduction}")
    for _ in range(2 if reduction else 1):
        sweep.add(
            f"@%first {name}.{'im2col_no_offs' if described.corners else 'tile'}.bulk_group "
            f"{at(coordinates)}, [tile]",
            "cp.async.bulk.commit_group", "cp.async.bulk.wait_group 0")


def tensors():
    sweep = Sweep("tensors")
    add_load(sweep, TensorMap(0, (100, ), (64, )), (48, ))
    for swizzle, width in ((0, 24), (1, 16), (2, 32), (3, 64)):
        add_load(sweep, TensorMap(1, (90, 20), (width, 12), swizzle), (-8, 11))
    add_load(sweep, TensorMap(1, (90, 20), (64, 8), 3), (8, 1), start=384)
    add_load(sweep, TensorMap(1, (90, 20), (16, 8), 3), (8, 1))
    add_load(sweep, TensorMap(2, (12, 9, 5), (8, 7, 4), steps=(1, 3, 2)), (4, -1, 2))
    add_load(sweep, TensorMap(4, (4, 3, 3, 3, 4), (4, 2, 2, 3, 2)), (2, 1, 0, 1, 3))
    for element in (6, 7, 8, 9, 10, 11, 12):
        add_load(
            sweep,
            TensorMap(element, (20, 8), (16, 8), nan=1,
                      pool="tiny32" if element % 2 == 0 else "f32"), (8, 2))
    image = (8, 6, 5, 3)
    add_load(sweep, TensorMap(1, image, (8, 40), corners=((0, 0), (0, 0))), (0, 2, 1, 0),
             offsets=(0, 0))
    add_load(sweep, TensorMap(1, image, (16, 50), 1, corners=((-1, -1), (-1, -1))), (0, -1, 3, 1),
             offsets=(2, 1))
    add_load(sweep, TensorMap(1, image, (8, 24), steps=(1, 2, 3, 1), corners=((-1, 0), (-2, 1))),
             (0, 1, 0, 0), offsets=(1, 0))
    add_store(sweep, TensorMap(1, (40, 20), (32, 12), 2), (16, 11))
    add_store(sweep, TensorMap(2, (12, 9, 4), (8, 7, 2), steps=(1, 3, 1)), (4, 1, 2))
    add_store(sweep, TensorMap(1, image, (8, 40), corners=((0, 0), (0, 0))), (0, 2, 1, 0))
    for element, pool, reduction in ((7, "f32", ".add"), (6, "f16", ".add"), (9, "bf16", ".max"),
                                     (3, "bits", ".min"), (7, "tiny32", ".add"),
                                     (10, "tiny32", ".add"), (2, "bits", ".inc")):
        add_store(sweep, TensorMap(element, (24, 20), (16, 8), pool=pool), (16, 3), reduction)
    # A map that the kernel makes from zeros, as Triton does.
    sweep.add("mov.u32 %t0, map", "mad.lo.u32 %t0, %thread, 4, %t0", "st.shared.u32 [%t0], 0",
              "bar.warp.sync -1", f"add.u64 %x1, %in, {offset_of('index')}")
    for field, value in (("global_address", "%x1"), ("rank", 1), ("box_dim", "0, 32"),
                         ("box_dim", "1, 8"), ("global_dim", "0, 72"), ("global_dim", "1, 9"),
                         ("global_stride", "0, 160"), ("element_stride", "0, 1"),
                         ("element_stride", "1, 1"), ("elemtype", 10), ("interleave_layout", 0),
                         ("swizzle_mode", 2), ("fill_mode", 1)):
        bits = 64 if field in ("global_address", "global_stride") else 32
        sweep.add(
            f"@%first tensormap.replace.tile.{field}.shared::cta.b1024.b{bits} [map], {value}")
    map_address(sweep, TensorMap(0, (16, ), (16, )))
    sweep.add(
        "bar.warp.sync -1",
        "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned "
        "[%x0], [map], 128",
        "fence.proxy.tensormap::generic.acquire.gpu [%x0], 128")
    prepare(sweep, 512)
    sweep.add(
        f"@%first cp.async.bulk.tensor.2d.shared::cluster.global.{COMPLETE} [tile], "
        f"{at((48, 3))}, [barrier]"
    )
    wait(sweep, 512)
    sweep.keep_shared("tensormap.replace", 512)
    return sweep


def clusters():
    sweep = Sweep("clusters", blocks=4)
    meet = "barrier.cluster.arrive", "barrier.cluster.wait"

    def begin(count=1):
        sweep.add(*meet)
        prepare(sweep, 1024, count)
        sweep.add("st.shared.u32 [%tile16], %rank", "fence.mbarrier_init.release.cluster",
                  "fence.proxy.async", *meet)

    sweep.add("mov.u32 %c0, %cluster_ctarank", "add.u32 %a0, %c0, 1", "and.b32 %a0, %a0, 3",
              "mapa.shared::cluster.u32 %a1, %tile16, %a0",
              "mapa.shared::cluster.u32 %a2, barrier, %a0",
              "getctarank.shared::cluster.u32 %c1, %a1", "cvt.u64.u32 %x1, %tile16",
              "cvta.shared.u64 %x1, %x1", "mapa.u64 %x2, %x1, %a0", "getctarank.u64 %c2, %x2",
              "getctarank.shared::cluster.u32 %c3, %tile")
    begin()
    sweep.add("ld.shared::cluster.u32 %c4, [%a1]", "ld.u32 %c5, [%x2]",
              "st.shared::cluster.u32 [%a1+4], %rank",
              "atom.shared::cluster.add.u32 %c6, [%a1+8], %thread", *meet)
    sweep.keep("mapa", "c", 7)
    sweep.keep_shared("remote stores", 512)
    begin(32)
    sweep.add("st.u32 [%x2+4], %rank",
              "mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%a2]")
    wait(sweep)
    sweep.keep_shared("remote arrival", 512)
    begin()
    sweep.add(
        f"st.async.weak.shared::cluster.{COMPLETE}.v2.b32 [%a1], {{%rank, %thread}}, [%a2]",
        f"red.async.relaxed.cluster.shared::cluster.{COMPLETE}.add.u32 [%a1+8], %rank, [%a2]")
    wait(sweep, 32 * 12)
    sweep.keep_shared("st.async and red.async", 512)
    for name, operation in (("cp.async", ""), ("cp.reduce.async", ".add.u32")):
        begin()
        sweep.add(
            f"@%first {name}.bulk.shared::cluster.shared::cta.{COMPLETE}{operation} [%a1+512], "
            "[tile], 256, [%a2]"
        )
        wait(sweep, 256)
        sweep.keep_shared(f"{name}.bulk between blocks", 1024)
    begin()
    map_address(sweep, TensorMap(1, (90, 20), (16, 4)))
    sweep.add(
        "setp.eq.and.u32 %p, %rank, 1, %first", "mov.b16 %h0, 15",
        f"@%p cp.async.bulk.shared::cluster.global.{COMPLETE}.multicast::cluster [tile], [%in], "
        "64, [barrier], %h0",
        f"@%p cp.async.bulk.tensor.2d.shared::cluster.global.{COMPLETE}.multicast::cluster "
        f"[tile+128], {at((8, 2))}, [barrier], %h0"
    )
    wait(sweep, 192)
    sweep.keep_shared("multicast", 512)
    sweep.add(*meet)
    return sweep
