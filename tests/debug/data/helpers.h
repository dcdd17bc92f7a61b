typedef struct {
  float3 position;
  int tags[2];
} Body;

Body shift(Body body, float by) {
  Body moved = body; // @shift
  moved.position.x += by;
  return moved;
}

static int unused(int x) {
  return x + 1; // @unused
}
