// A short follows a one-byte tag, and only a packed struct may say so.
typedef struct __attribute__((packed)) { uchar tag; ushort length; } Header;
kernel void k(global int *out, global const uchar *bytes) {
  global const uchar *record = bytes + 2 * get_global_id(0);
#if BUG
  out[get_global_id(0)] = *(global const ushort *)(record + 1);  // <- misaligned
#else
  out[get_global_id(0)] = ((global const Header *)record)->length;
#endif
}
