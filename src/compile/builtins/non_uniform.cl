// The sub-group functions that only some work-items need reach: votes, reductions, scans, clusters
// and rotations. They rest on the ballot and the shuffle of collectives.cl.
HELPER ulong voters(int predicate) { return as_ulong(sub_group_ballot(predicate).xy); }
HELPER uint first_active(void) { return ctz(voters(1)); }
HELPER uint lane(void) { return get_sub_group_local_id(); }

BUILTIN int sub_group_elect(void) { return lane() == first_active(); }
BUILTIN int sub_group_non_uniform_any(int predicate) { return voters(predicate) != 0; }
BUILTIN int sub_group_non_uniform_all(int predicate) { return voters(!predicate) == 0; }

#define OPERATION(type, name, combine, identity)                                                  \
  /* Combines the active work-items from `begin` up to `end`. */                                  \
  HELPER type fold_##name(type value, uint begin, uint end) {                                     \
    type result = identity;                                                                       \
    for (ulong rest = voters(1); rest != 0; rest &= rest - 1) {                                   \
      uint source = ctz(rest);                                                                    \
      type other = sub_group_shuffle(value, source);                                              \
      result = begin <= source && source < end ? combine(result, other) : result;                 \
    }                                                                                             \
    return result;                                                                                \
  }                                                                                               \
  BUILTIN type sub_group_non_uniform_reduce_##name(type value) { return fold_##name(value, 0, 64); } \
  BUILTIN type sub_group_non_uniform_scan_inclusive_##name(type value) { return fold_##name(value, 0, lane() + 1); } \
  BUILTIN type sub_group_non_uniform_scan_exclusive_##name(type value) { return fold_##name(value, 0, lane()); } \
  BUILTIN type sub_group_clustered_reduce_##name(type value, uint size) {                         \
    return fold_##name(value, lane() & -size, (lane() & -size) + size);                           \
  }

#define ADD(a, b) ((a) + (b))
#define MUL(a, b) ((a) * (b))
#define AND(a, b) ((a) & (b))
#define OR(a, b) ((a) | (b))
#define XOR(a, b) ((a) ^ (b))
#define BOTH(a, b) ((a) && (b))
#define EITHER(a, b) ((a) || (b))
#define ONE_OF(a, b) (!(a) != !(b))

#define BROADCAST_FORM(lanes, type)                                                               \
  BUILTIN type##lanes sub_group_non_uniform_broadcast(type##lanes value, uint source) {           \
    BY_LANE(lanes, type, sub_group_shuffle(value[lane], source))                                  \
  }

#define NUMBER(type, minimum, maximum, lowest, highest)                                           \
  BUILTIN type sub_group_non_uniform_broadcast(type value, uint source) { return sub_group_shuffle(value, source); } \
  VECTOR_WIDTHS(BROADCAST_FORM, type)                                                             \
  BUILTIN type sub_group_broadcast_first(type value) { return sub_group_shuffle(value, first_active()); } \
  BUILTIN int sub_group_non_uniform_all_equal(type value) {                                       \
    return sub_group_non_uniform_all(value == sub_group_broadcast_first(value));                  \
  }                                                                                               \
  BUILTIN type sub_group_clustered_rotate(type value, int distance, uint size) {                  \
    return sub_group_shuffle(value, (lane() & -size) | ((lane() + distance) & (size - 1)));       \
  }                                                                                               \
  BUILTIN type sub_group_rotate(type value, int distance) {                                       \
    int size = get_max_sub_group_size();                                                          \
    return sub_group_shuffle(value, (lane() + distance % size + size) % size);                    \
  }                                                                                               \
  OPERATION(type, add, ADD, 0)                                                                    \
  OPERATION(type, mul, MUL, 1)                                                                    \
  OPERATION(type, min, minimum, highest)                                                          \
  OPERATION(type, max, maximum, lowest)

#define INTEGER(type, lowest, highest)    \
  NUMBER(type, min, max, lowest, highest) \
  OPERATION(type, and, AND, -1)           \
  OPERATION(type, or, OR, 0)              \
  OPERATION(type, xor, XOR, 0)

INTEGER(char, CHAR_MIN, CHAR_MAX)
INTEGER(uchar, 0, UCHAR_MAX)
INTEGER(short, SHRT_MIN, SHRT_MAX)
INTEGER(ushort, 0, USHRT_MAX)
INTEGER(int, INT_MIN, INT_MAX)
INTEGER(uint, 0, UINT_MAX)
INTEGER(long, LONG_MIN, LONG_MAX)
INTEGER(ulong, 0, ULONG_MAX)
NUMBER(half, fmin, fmax, -INFINITY, INFINITY)
NUMBER(float, fmin, fmax, -INFINITY, INFINITY)
NUMBER(double, fmin, fmax, -INFINITY, INFINITY)
OPERATION(int, logical_and, BOTH, 1)
OPERATION(int, logical_or, EITHER, 0)
OPERATION(int, logical_xor, ONE_OF, 0)
