// Rows and columns are swapped, and the access stays inside the whole array.
kernel void k(global int *out) {
  int i = get_global_id(0);
  int grid[4][2] = {{1, 2}, {3, 4}, {5, 6}, {7, 8}};
  int row = i % 4, column = i % 2;
  out[i] = BUG ? grid[column][row] : grid[row][column];  // <- out-of-bounds-read
}
