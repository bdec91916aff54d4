// Fault: bins are read while others still count into them.
// Global size: 128 1 1
// Local size: 64 1 1
#ifdef FAULT
#define SYNC()
#else
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)
#endif

__kernel void run(__global const int *in, __global int *out) {
    __local int bins[64];
    int lid = get_local_id(0);
    bins[lid] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < 1024; i += get_global_size(0))
        atomic_inc(&bins[in[i] * 7 % 64]);
    SYNC();
    out[get_global_id(0)] = bins[lid];
}
