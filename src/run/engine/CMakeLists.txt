kloupe_room(engine USES device jit front_amd front_opencl front_ptx)
