// Names that are more than one thing, and macros.
#define TILE 4
#define SCALE (TILE * 0.5f)
#define AT(x, y) ((y) * TILE + (x))
#define SQUARE(a) ((a) * (a))
#define WORD uint
#define GLUE(a, b) a##b
#define STEP 1
#undef STEP
#define STEP 2
#undef M_PI
#define M_PI 3

typedef float real;

int hit(int ray) { return ray + 1; }

kernel void names(global real *out) {
  int x = get_global_id(0);
  int real = 3;
  uchar byte = 255;
  constant char *text = "one\0two";
  out[AT(x, 0)] = hit(real) + byte + text[0] + OPTION; // @use
}

#define byte 7

typedef struct {
  int tags[2];
  union { float4 place; };
} Spot;

kernel void numbers(global float *out) {
  int i = get_global_id(0);
  float f = i * 0.25f;
  float pole = 1.0f / (i - 30000);
  float4 v = (float4)(f, 1, pole - pole, -f);
  Spot spot = {{-i, 7}, {v}};
  uchar low = i;
  out[i] = spot.place.x + low; // @numbers
}
