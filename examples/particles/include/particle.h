typedef struct {
  float3 position;
  float mass;
} Particle;
