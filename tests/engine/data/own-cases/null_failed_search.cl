// A search that finds nothing returns null.
global const int *find(global const int *keys, int key) {
  for (int j = 0; j < 8; j++)
    if (keys[j] == key)
      return keys + j;
  return 0;
}
kernel void k(global int *out, global const int *keys) {
  global const int *found = find(keys, get_global_id(0));
  out[get_global_id(0)] = BUG || found ? *found : -1;  // <- null-access
}
