kloupe_room(engine USES device jit front_opencl front_ptx)
