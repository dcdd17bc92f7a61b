// Work-items own different bits, but share the word.
kernel void k(global uint *words) {
  int i = get_global_id(0);
#if BUG
  words[i / 8] |= 1u << i % 8;  // <- data-race
#else
  atomic_or(words + i / 8, 1u << i % 8);
#endif
}
