// Fault: work-items past the end return before a barrier.
// Global size: 128 1 1
// Local size: 64 1 1
#ifdef FAULT
#define FIRST get_global_id(0)
#else
#define FIRST (get_group_id(0) * get_local_size(0))
#endif

__kernel void run(__global const int *in, __global int *out) {
    __local int tile[64];
    if (FIRST >= 100)
        return;
    tile[get_local_id(0)] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[0];
}
