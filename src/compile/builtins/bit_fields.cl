// cl_khr_extended_bit_ops. A field that does not lie inside the number has no defined result.
HELPER ulong low_bits(uint count) { return count == 0 ? 0 : ULONG_MAX >> (64 - count); }

#define BIT_FIELDS(lanes, type, Signed, Unsigned)                                                  \
  BUILTIN type##lanes bitfield_insert(type##lanes base, type##lanes field, uint offset, uint count) { \
    type mask = low_bits(count) << offset;                                                         \
    return base & (type)~mask | (type##lanes)(field << (type)offset) & mask;                       \
  }                                                                                                \
  BUILTIN Unsigned##lanes bitfield_extract_unsigned(type##lanes base, uint offset, uint count) {   \
    return as_##Unsigned##lanes(base) >> (Unsigned)offset & (Unsigned)low_bits(count);             \
  }                                                                                                \
  BUILTIN Signed##lanes bitfield_extract_signed(type##lanes base, uint offset, uint count) {       \
    Unsigned sign = low_bits(count) ^ low_bits(count) >> 1;                                        \
    Unsigned##lanes field = (bitfield_extract_unsigned(base, offset, count) ^ sign) - sign;        \
    return as_##Signed##lanes(field);                                                              \
  }                                                                                                \
  BUILTIN type##lanes bit_reverse(type##lanes base) { return __builtin_elementwise_bitreverse(base); }
#define BOTH_SIGNS(Signed)                           \
  EVERY_WIDTH(BIT_FIELDS, Signed, Signed, u##Signed) \
  EVERY_WIDTH(BIT_FIELDS, u##Signed, Signed, u##Signed)
BOTH_SIGNS(char)
BOTH_SIGNS(short)
BOTH_SIGNS(int)
BOTH_SIGNS(long)
