// What an application might declare for fall.cl. It does not match.
struct Vec3 {
  float x, y, z;
};

struct Particle {
  Vec3 position;
  float mass;
};
