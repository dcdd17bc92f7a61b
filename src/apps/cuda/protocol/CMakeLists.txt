# No LLVM here: this is linked into the CUDA libraries and the replayer.
kloupe_room(cuda_protocol USES protocol)
