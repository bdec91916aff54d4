// One explicit Euler step for each body.
__kernel void advance(__global double4 *position, __global const double4 *velocity, float step)
{
    const size_t body = get_global_id(0);
    position[body] += velocity[body] * step;
}
