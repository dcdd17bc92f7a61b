// A hash with long unrolled rounds of additions, rotations and exclusive ors.
#define MIX(a, b, n) a += b, b = rotate(b, n##u) ^ a
#define ROUND MIX(a, b, 5), MIX(c, d, 8), MIX(a, d, 13), MIX(c, b, 7)
#define FOUR(x) x, x, x, x

kernel void hash(global const uint *keys, global uint *out) {
  uint a = keys[get_global_id(0)], b = 0x6a09e667, c = 0xbb67ae85, d = get_global_id(0);
  FOUR(FOUR(FOUR(ROUND)));
  out[get_global_id(0)] = a ^ b ^ c ^ d;
}
