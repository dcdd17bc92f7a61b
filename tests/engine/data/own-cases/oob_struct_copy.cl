// A whole struct is copied from one past the end.
typedef struct { int a, b, c; } Triple;
kernel void k(global Triple *out, global const Triple *in) {
  int i = get_global_id(0);
  out[i] = in[i + BUG];  // <- out-of-bounds-read
}
