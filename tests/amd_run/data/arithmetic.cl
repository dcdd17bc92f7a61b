// Many operations in one kernel, each with a result that OpenCL defines to the bit.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL FP_CONTRACT OFF

#define ITEMS 96
#define PUT(to, value) to[ITEMS * to##Row++ + id] = (value)

typedef struct { char tag; long weight; short pair[2]; } Record;
constant ushort primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};

uint mix32(uint x) { x = (x ^ x >> 16) * 0x7feb352du; x = (x ^ x >> 15) * 0x846ca68bu; return x ^ x >> 16; }
__attribute__((noinline)) uint visit(uint *cells, uint at) { cells[at % 40] += at; return cells[at / 7 % 40]; }

kernel void k(global uint *words, global float *floats, global double *doubles, global uint *totals,
              global uchar *bytes, local uint *tile, Record record, char small, float4 factors) {
  const uint id = get_global_id(0), lid = get_local_id(0);
  const uint a = mix32(id + 1) >> (id % 4 * 8), b = mix32(a + id) >> (id / 4 % 4 * 9), c = mix32(b);
  const int sa = id & 1 ? -a : a, sb = id & 2 ? -b : b;
  const ulong la = upsample(c, a) >> id % 40, lb = upsample(a, b) >> id % 61;
  int wordsRow = 0, floatsRow = 0, doublesRow = 0;

  PUT(words, a / (b | 1) + a % (c | 1) * 3);
  PUT(words, (uint)(sa / (sb | 1)) ^ (uint)(sb % 1000));
  PUT(words, mul_hi(a, c) ^ mul_hi(sa, sb) ^ mul24(a & 0xffffff, b & 255));
  PUT(words, clz(a) + popcount(b) * 64 + clz(la) * 4096 + popcount(lb) * 524288);
  PUT(words, rotate(a, b) ^ bitselect(a, b, c) ^ abs(sa) ^ abs_diff(a, b));
  PUT(words, add_sat(sa, (int)c) ^ sub_sat(a, b) ^ hadd(a, c) ^ clamp(sa, -100, 9999));
  PUT(words, min(min(sa, sb), (int)c) ^ max(max(a, b), c) ^ (a >> 5 & 0x3ff) ^ (int)(c << 7) >> 20);
  const ulong wide = la * lb + (la << (c & 63)) + ((long)(la * 77777) >> (b & 63)) + la / (lb | 1) + mul_hi(la, lb);
  PUT(words, (uint)wide);
  PUT(words, (uint)(wide >> 32) + (la < lb) + 2 * ((long)wide < (long)lb));
  const short2 pair = as_short2(c), other = as_short2(a);
  PUT(words, as_uint(max(pair, other) + min(pair, (short2)(9)) - (other >> (short2)(3))) & 0x3fff3fff);
  PUT(words, as_uint(as_ushort2(c) * as_ushort2(b) + add_sat(as_ushort2(a), as_ushort2(c))));
  PUT(words, as_uint(as_uchar4(c).wzxy + sub_sat(as_uchar4(a), as_uchar4(b)) * as_uchar4(c)));
  PUT(words, as_uint(convert_uchar4_sat((int4)(sa, sb, a & 511, -3))) + primes[a & 7]);
  PUT(words, record.tag + record.weight + record.pair[id & 1] + small + get_global_offset(0) + get_work_dim() +
                 get_num_groups(0) * 16 + get_local_size(0) * 256 + get_global_size(0) * 65536);

  const float x = sa * 0x1p-12f, y = (sb | 1) * 0x1p-9f, huge = ldexp(1 + (c & 0xffff) * 0x1p-16f, (int)(a % 120) - 60);
  PUT(floats, x + y * factors.y);
  PUT(floats, fma(x, y, -fabs(x)));
  PUT(floats, x / y);
  PUT(floats, y / huge);
  PUT(floats, sqrt(huge));
  PUT(floats, floor(x) + ceil(y) + rint(x * 0.5f) + trunc(-y));
  PUT(floats, fmin(x, y) - fmax(x, factors.w) + clamp(y, 0.0f, 1.0f) + copysign(x, y));
  PUT(floats, (float)la + (float)(uchar)c + (float)c);
  PUT(words, convert_int_sat(y * x) ^ convert_uint_sat_rte(x) ^ (x < y) ^ isinf(huge * huge * huge) * 2 ^ ilogb(huge) * 4);
  const half2 h = (half2)((half)((int)(a & 1023) - 500) * 0.125h, (half)(b & 255) * 0.25h);
  // One operation each: before gfx8, Clang keeps what lies between two as a float.
  PUT(words, as_uint(h * h.yx) ^ as_uint(h + (half2)(0.5h, -3.0h)));
  PUT(floats, (float)fmax(h.x, h.y) + (float)(half)(x * 0x1p-6f + 40000.0f * (id & 1) + 9000.0f));

  const double u = (long)la * 0x1p-20 - 3, v = ldexp(1 + (double)c * 0x1p-32, (int)(b % 2040) - 1020);
  PUT(doubles, fma(u, 1.0 / 3, (double)x) * 0.5);
  PUT(doubles, u / v);
  PUT(doubles, v / (fabs(u) + 1));
  PUT(doubles, sqrt(v));
  PUT(doubles, floor(u) + rint(u * 0.25) + fmax(u, (double)sb) + (float)u);
  PUT(words, (uint)(long)u + (u < v));

  uint cells[40], few[6] = {a, b, c, a + b, 5, b ^ c};
  for (uint index = 0; index < 40; ++index)
    cells[index] = index * c;
  few[b % 6] ^= id;
  PUT(words, visit(cells, a) + visit(cells, b) + few[c % 6] + few[get_group_id(0) + 2]);

  local uint counts[4];
  local uchar marks[48];
  if (lid < 4)
    counts[lid] = 100;
  tile[lid] = c;
  marks[lid] = a;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&counts[0], a);
  atomic_min((local int *)&counts[1], sa);
  atomic_xor(&counts[2], b);
  atomic_inc(&counts[3]);
  barrier(CLK_LOCAL_MEM_FENCE);
  PUT(words, tile[47 - lid] + tile[(lid + 7) % 48] * 3 + (char)marks[c % 48] + counts[lid & 3]);
  atomic_max(&totals[0], c);
  atomic_sub(&totals[1], a);
  atomic_or(&totals[2], 1u << (a & 15));
  atom_add((global ulong *)totals + 2, la);
  for (uint seen = 0, old; (old = atomic_cmpxchg(&totals[3], seen, seen + b)) != seen;)
    seen = old;
  vstore3(as_uchar4(c).xyz, id, bytes);
}
