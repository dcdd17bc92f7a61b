// The functions of cl_khr_subgroup_ballot that only look at a mask. No sub-group has more than 64
// work-items, so the mask's upper half is empty.
HELPER ulong bits_of(uint4 mask) { return (ulong)mask.y << 32 | mask.x; }
HELPER uint4 mask_of(ulong bits) { return (uint4)((uint)bits, (uint)(bits >> 32), 0, 0); }
HELPER ulong own_bit(void) { return 1ul << get_sub_group_local_id(); }
HELPER ulong below(void) { return own_bit() - 1; }
HELPER ulong up_to(void) { return own_bit() | below(); }
HELPER ulong everyone(void) { return ~0ul >> (64 - get_sub_group_size()); }

BUILTIN uint4 get_sub_group_eq_mask(void) { return mask_of(own_bit()); }
BUILTIN uint4 get_sub_group_lt_mask(void) { return mask_of(below()); }
BUILTIN uint4 get_sub_group_le_mask(void) { return mask_of(up_to()); }
BUILTIN uint4 get_sub_group_gt_mask(void) { return mask_of(everyone() & ~up_to()); }
BUILTIN uint4 get_sub_group_ge_mask(void) { return mask_of(everyone() & ~below()); }

BUILTIN int sub_group_inverse_ballot(uint4 mask) { return (bits_of(mask) & own_bit()) != 0; }
BUILTIN int sub_group_ballot_bit_extract(uint4 mask, uint index) { return mask[index / 32 % 4] >> index & 1; }
BUILTIN uint sub_group_ballot_bit_count(uint4 mask) { return __builtin_popcountl(bits_of(mask) & everyone()); }
BUILTIN uint sub_group_ballot_inclusive_scan(uint4 mask) { return __builtin_popcountl(bits_of(mask) & up_to()); }
BUILTIN uint sub_group_ballot_exclusive_scan(uint4 mask) { return __builtin_popcountl(bits_of(mask) & below()); }
BUILTIN uint sub_group_ballot_find_lsb(uint4 mask) { return __builtin_ctzg(bits_of(mask) & everyone(), -1); }
BUILTIN uint sub_group_ballot_find_msb(uint4 mask) { return 63 - __builtin_clzg(bits_of(mask) & everyone(), 64); }
