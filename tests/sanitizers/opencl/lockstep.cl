// Fault: an unrolled reduction trusts lock-step execution.
// Global size: 128 1 1
// Local size: 64 1 1
#ifdef FAULT
#define SYNC()
#else
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)
#endif
#define STEP(n) if (lid < n) partial[lid] += partial[lid + n]; SYNC()

__kernel void run(__global const int *in, __global int *out) {
    volatile __local int partial[64];
    uint lid = get_local_id(0);
    partial[lid] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    STEP(32); STEP(16); STEP(8); STEP(4); STEP(2); STEP(1);
    if (lid == 0)
        out[get_group_id(0)] = partial[0];
}
