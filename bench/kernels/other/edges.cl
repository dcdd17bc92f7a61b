// An image filter: the Sobel gradient of a grey picture.
kernel void edges(global const uchar *in, global uchar *out) {
  int width = get_global_size(0), height = get_global_size(1);
  int x = get_global_id(0), y = get_global_id(1), at = y * width + x;
  float across = 0, down = 0;
  if (x > 0 && y > 0 && x < width - 1 && y < height - 1) {
    for (int i = -1; i <= 1; i++) {
      float weight = i == 0 ? 2 : 1;
      across += weight * (in[at + i * width + 1] - in[at + i * width - 1]);
      down += weight * (in[at + width + i] - in[at - width + i]);
    }
  }
  out[at] = convert_uchar_sat(sqrt(across * across + down * down));
}
