typedef struct { global int *target; } Link;
kernel void k(global int *middle, global Link *link) { *link->target = middle[-1] + 1; }