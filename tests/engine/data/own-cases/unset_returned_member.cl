// A struct is returned with one member unset, which is harmless until it is used.
typedef struct { int near, far; } Span;
Span make(int i) {
  Span span;
  span.near = i;
  return span;
}
kernel void k(global int *out) {
  Span span = make(get_global_id(0));
  out[get_global_id(0)] = 1 + (BUG ? span.far : span.near);  // <- uninitialized
}
