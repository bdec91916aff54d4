// Fault: a loop with barriers runs more often for some work-items.
// Global size: 128 1 1
// Local size: 64 1 1
#ifdef FAULT
#define START lid
#else
#define START 0
#endif

__kernel void run(__global const int *in, __global int *out) {
    __local int tile[64];
    int lid = get_local_id(0), sum = 0;
    for (int i = START; i < 100; i += get_local_size(0)) {
        tile[lid] = in[i + lid];
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += tile[63 - lid];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = sum;
}
