// Fault: the barrier fences global memory, and the exchange is local.
// Global size: 128 1 1
// Local size: 64 1 1
#ifdef FAULT
#define FENCE CLK_GLOBAL_MEM_FENCE
#else
#define FENCE CLK_LOCAL_MEM_FENCE
#endif

__kernel void run(__global const int *in, __global int *out) {
    __local int ring[64];
    size_t lid = get_local_id(0);
    ring[lid] = in[get_global_id(0)];
    barrier(FENCE);
    out[get_global_id(0)] = ring[(lid + 1) & 63];
}
