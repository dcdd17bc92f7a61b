// A union is set through its short member and read through its long one.
kernel void k(global int *out) {
  union { ushort low; uint all; } word;
  word.low = get_global_id(0);
  if ((BUG ? word.all : word.low) > 3)  // <- uninitialized
    out[get_global_id(0)] = 1;
}
