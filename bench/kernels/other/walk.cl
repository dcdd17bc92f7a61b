// Each work-item looks up a key in a binary tree. They take different ways, of different lengths.
kernel void walk(global const uint *tree, global uint *found, uint nodes) {
  uint key = get_global_id(0) * 2654435761u, node = 0, depth = 0;
  while (node < nodes) {
    uint here = tree[node] * 40503u;
    if ((here ^ key) % 29 == 0)
      break;
    node = 2 * node + ((here ^ key) >> depth++ & 1 ? 1 : 2);
  }
  found[get_global_id(0)] = node;
}
