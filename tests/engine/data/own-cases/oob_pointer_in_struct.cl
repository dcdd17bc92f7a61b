// A pointer keeps its bounds when it travels in a private struct.
typedef struct { global const int *data; int stride; } View;
int at(View view, int i) {
  return view.data[i * view.stride];  // <- out-of-bounds-read
}
kernel void k(global int *out, global const int *in) {
  View view = {in, 1 + BUG};
  out[get_global_id(0)] = at(view, get_global_id(0));
}
