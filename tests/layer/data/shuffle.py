"""Seeded random commands on buffers and an image that are large enough for kloupe to keep.

It prints a hash of their contents every few steps, which must be the same on the bare driver.
"""

import hashlib
import random

import numpy as np
import pyopencl as cl

COUNT = 1 << 17
SIDE = 256
SOURCE = """
kernel void merge(global uint *to, global const uint *from, uint at, uint step, uint source) {
  uint i = get_global_id(0);
  to[at + i * step] += from[source + i] * 3 + 1;
}
kernel void bump(global uint *to, global const uint *from, uint at, uint step, uint source) {
  to[at + get_global_id(0) * step] ^= 0x100;
}
kernel void paint(write_only image2d_t to, global const uint *from, int x, int y) {
  write_imageui(to, (int2)(x, y + get_global_id(0)), (uint4)from[get_global_id(0)]);
}
kernel void scan(global uint *to, read_only image2d_t from, int x) {
  to[get_global_id(0)] += read_imageui(from, (int2)(x, get_global_id(0))).x;
}"""

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue, other = cl.CommandQueue(context), cl.CommandQueue(context)
kernels = {each.function_name: each for each in cl.Program(context, SOURCE).build().all_kernels()}
flags = cl.mem_flags
start = np.arange(COUNT, dtype="u4")
whole, table, hidden = (cl.Buffer(context, flags.COPY_HOST_PTR | more, hostbuf=start)
                        for more in (0, 0, flags.HOST_NO_ACCESS))
half = whole.get_sub_region(2 * COUNT, 2 * COUNT)
picture = cl.Image(context, flags.COPY_HOST_PTR,
                   cl.ImageFormat(cl.channel_order.R, cl.channel_type.UNSIGNED_INT32),
                   (SIDE, SIDE), hostbuf=start)
choose = random.Random(1)


def place():
    """A few hot spots, so that commands meet. The first and last are at a half's ends."""
    return choose.choice([0, 1000, 16380, COUNT // 2 - 3000]) + choose.randrange(8)


def launch(name, **how):
    target = choose.choice([whole, half, hidden])
    source = table if target is not hidden else choose.choice([whole, half, table])
    kernels[name](queue, (choose.choice([1, 8]),), None, target, source, np.uint32(place()),
                  np.uint32(choose.choice([1, 1, 400])), np.uint32(place()), **how)


def step(kind):
    target = choose.choice([whole, half, table])
    data = np.full(16, choose.randrange(1 << 32), "u4")
    spot = np.int32(choose.randrange(4))
    if kind < 4:
        launch("merge" if kind else "bump")
    elif kind == 4:
        cl.enqueue_copy(queue, target, data, device_offset=4 * place())
    elif kind == 5:
        cl.enqueue_fill_buffer(queue, choose.choice([target, hidden]), data[:1], 4 * place(), 64)
    elif kind == 6:
        cl.enqueue_copy(queue, target, hidden, byte_count=64, src_offset=4 * place(),
                        dest_offset=4 * place())
    elif kind == 7:
        view, _ = cl.enqueue_map_buffer(queue, target, cl.map_flags.WRITE, 4 * place(), 16, "u4")
        view[:] = data
        view.base.release(queue)
    elif kind == 8:  # A write that is enqueued before a launch, and runs after it.
        gate = cl.UserEvent(context)
        queue.finish()
        late = cl.enqueue_fill_buffer(other, table, data[:1], 0, 4 * COUNT, wait_for=[gate])
        launch("merge")
        queue.finish()
        gate.set_status(cl.command_execution_status.COMPLETE)
        launch("merge", wait_for=[late])
    elif kind == 9:
        kernels["paint"](queue, (3,), None, picture, target, spot, np.int32(choose.randrange(200)))
    elif kind == 10:
        cl.enqueue_copy(queue, picture, data, origin=(0, choose.randrange(200)), region=(4, 4))
    else:
        kernels["scan"](queue, (SIDE,), None, target, picture, spot)


for _ in range(10):
    for _ in range(30):
        step(choose.randrange(12))
    digest = hashlib.sha256()
    copy = cl.Buffer(context, flags.READ_WRITE, 4 * COUNT)
    cl.enqueue_copy(queue, copy, hidden)
    for buffer in (whole, table, copy):
        cl.enqueue_copy(queue, start, buffer)
        digest.update(start)
    cl.enqueue_copy(queue, start, picture, origin=(0, 0), region=(SIDE, SIDE))
    digest.update(start)
    print(digest.hexdigest())
