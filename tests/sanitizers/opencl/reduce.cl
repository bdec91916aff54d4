// Fault: the steps of a tree reduction have no barrier between them.
// Global size: 128 1 1
// Local size: 64 1 1
#ifdef FAULT
#define SYNC()
#else
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)
#endif

__kernel void run(__global const int *in, __global int *out) {
    __local int partial[64];
    const uint lid = get_local_id(0);
    partial[lid] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint s = get_local_size(0) / 2; s > 0; s >>= 1) {
        if (lid < s)
            partial[lid] += partial[lid + s];
        SYNC();
    }
    if (lid == 0)
        out[get_group_id(0)] = partial[0];
}
