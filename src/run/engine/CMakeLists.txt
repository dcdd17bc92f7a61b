kloupe_room(engine USES device front_opencl front_ptx)
