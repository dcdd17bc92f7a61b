// cl_amd_media_ops and cl_amd_media_ops2. AMD's back end finds most of the instructions by itself.
#if defined(__AMDGCN__) && __has_builtin(__builtin_amdgcn_sad_u8)
#define INSTRUCTION_OR(name, expression) __builtin_amdgcn_##name(a, b, c)
#else
#define INSTRUCTION_OR(name, expression) (expression)
#endif

#define WORDS(name, expression)                                     \
  BUILTIN uint name(uint a, uint b, uint c) { return expression; }  \
  VECTORIZE_3(uint, name, uint, uint, uint)

HELPER uint4 bytes_of(uint word) { return (uint4)word >> (uint4)(0, 8, 16, 24) & 255; }
HELPER uint sum_of(uint4 parts) { return parts.x + parts.y + parts.z + parts.w; }
HELPER uint word_of(uint4 bytes) { return sum_of((bytes & 255) << (uint4)(0, 8, 16, 24)); }
HELPER uint4 differences(uint4 a, uint4 b) { return a > b ? a - b : b - a; }
HELPER uint difference(uint a, uint b) { return a > b ? a - b : b - a; }

BUILTIN uint amd_pack(float4 bytes) { return word_of(as_uint4(__builtin_convertvector(bytes, int4))); }
#define UNPACK_BYTE(index)                                                    \
  BUILTIN float amd_unpack##index(uint word) { return bytes_of(word)[index]; } \
  VECTORIZE_1(float, amd_unpack##index, uint)
UNPACK_BYTE(0)
UNPACK_BYTE(1)
UNPACK_BYTE(2)
UNPACK_BYTE(3)

WORDS(amd_bitalign, __builtin_elementwise_fshr(a, b, c))
WORDS(amd_bytealign, __builtin_elementwise_fshr(a, b, c * 8))
WORDS(amd_lerp, INSTRUCTION_OR(lerp, word_of((bytes_of(a) + bytes_of(b) + (bytes_of(c) & 1)) >> 1)))
WORDS(amd_sad, INSTRUCTION_OR(sad_u8, c + sum_of(differences(bytes_of(a), bytes_of(b)))))
WORDS(amd_sadhi, INSTRUCTION_OR(sad_hi_u8, c + (amd_sad(a, b, 0u) << 16)))
WORDS(amd_sadw, INSTRUCTION_OR(sad_u16, c + difference(a & 0xffff, b & 0xffff) + difference(a >> 16, b >> 16)))
WORDS(amd_sadd, c + difference(a, b))
WORDS(amd_msad, INSTRUCTION_OR(msad_u8, c + sum_of(bytes_of(b) == 0 ? 0u : differences(bytes_of(a), bytes_of(b)))))

BUILTIN uint amd_sad4(uint4 a, uint4 b, uint c) {
  return amd_sad(a.x, b.x, amd_sad(a.y, b.y, amd_sad(a.z, b.z, amd_sad(a.w, b.w, c))));
}

#define QUAD(name, single)                                                                          \
  BUILTIN ulong name(ulong a, uint b, ulong c) {                                                    \
    ulong result = 0;                                                                               \
    _Pragma("unroll") for (int at = 0; at < 4; at++)                                                \
      result |= (ulong)(ushort)single((uint)(a >> 8 * at), b, (uint)(c >> 16 * at)) << 16 * at;     \
    return result;                                                                                  \
  }                                                                                                 \
  VECTORIZE_3(ulong, name, ulong, uint, ulong)
QUAD(amd_qsad, amd_sad)
QUAD(amd_mqsad, amd_msad)

// Shifts take their count modulo 32, as these functions do.
BUILTIN uint amd_bfm(uint width, uint offset) { return ((1u << width) - 1) << offset; }
VECTORIZE_2(uint, amd_bfm, uint, uint)

#ifdef __AMDGCN__
BUILTIN uint amd_bfe(uint a, uint b, uint c) { return __builtin_amdgcn_ubfe(a, b, c); }
BUILTIN int amd_bfe(int a, uint b, uint c) { return __builtin_amdgcn_sbfe(a, b, c); }
#else
#define EXTRACT(type)                                                                    \
  BUILTIN type amd_bfe(type word, uint offset, uint width) {                             \
    return (width & 31) == 0 ? 0 : (type)((uint)(word >> offset) << -width) >> -width;   \
  }
EXTRACT(uint)
EXTRACT(int)
#endif
VECTORIZE_3(uint, amd_bfe, uint, uint, uint)
VECTORIZE_3(int, amd_bfe, int, uint, uint)

#define OF_THREE(lanes, type, least, most)                                                   \
  BUILTIN type##lanes amd_min3(type##lanes a, type##lanes b, type##lanes c) { return least(least(a, b), c); } \
  BUILTIN type##lanes amd_max3(type##lanes a, type##lanes b, type##lanes c) { return most(most(a, b), c); }   \
  BUILTIN type##lanes amd_median3(type##lanes a, type##lanes b, type##lanes c) {             \
    return most(least(a, b), least(most(a, b), c));                                          \
  }
EVERY_WIDTH(OF_THREE, int, __builtin_elementwise_min, __builtin_elementwise_max)
EVERY_WIDTH(OF_THREE, uint, __builtin_elementwise_min, __builtin_elementwise_max)
EVERY_WIDTH(OF_THREE, float, __builtin_elementwise_minnum, __builtin_elementwise_maxnum)
