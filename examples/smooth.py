"""An ordinary pyopencl application. Its kernel reads one element past the end of its input."""

import numpy as np
import pyopencl as cl  # type: ignore

SOURCE = """
kernel void ramp(global float *out) { out[get_global_id(0)] = get_global_id(0); }

kernel void smooth(global float *out, global const float *in) {
  size_t i = get_global_id(0);
  out[i] = (in[i] + in[i + 1]) / 2;
}
"""

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
program = cl.Program(context, SOURCE).build()
result = np.empty(1000, np.float32)
ramp, smoothed = (cl.Buffer(context, cl.mem_flags.READ_WRITE, result.nbytes) for _ in range(2))
program.ramp(queue, result.shape, None, ramp)
program.smooth(queue, result.shape, None, smoothed, ramp)
cl.enqueue_copy(queue, result, smoothed)
print(result[:4])
