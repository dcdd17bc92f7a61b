"""The pipeline example in pyopencl, which builds from its cached binary on a second run."""
import os
import sys

import numpy as np

if sys.argv[3] == "insist":
    os.environ.pop("PYOPENCL_NO_CACHE", None)
import pyopencl as cl

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
values = np.zeros(16, np.float32)
data = cl.Buffer(context, cl.mem_flags.READ_WRITE, values.nbytes)
cache = sys.argv[2]

early = cl.Program(context, """
kernel void fill(global float *data) { data[get_global_id(0)] = get_global_id(0); }
kernel void square(global float *data) { data[get_global_id(0)] *= data[get_global_id(0)]; }
""").build(cache_dir=cache)
for kernel in (early.fill, early.square):
    kernel(queue, (16,), (4,), data)
    queue.finish()

pieces = ['#include "weights.h"', "kernel void blend(global float *data) {",
          "  int i = get_global_id(0);", f"  float shifted = data[i] + {len(values) // 8};",
          "  data[i] = weigh(shifted, i);", "}"]
third = cl.Program(context, "\n".join(pieces)).build(["-I", sys.argv[1]], cache_dir=cache)
print("built from the cache:", third._build_duration_info[1], flush=True)
third.blend(queue, (16,), (4,), data)
cl.enqueue_copy(queue, values, data)
print(f"data[7] = {values[7]:g}")
