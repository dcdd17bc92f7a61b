#include "particle.h"

kernel void fall(global Particle *particles, float step) {
  global Particle *particle = &particles[get_global_id(0)];
  particle->position.y -= step * particle->mass;
}
