// Fault: the tile has no room for its halo.
// Global size: 128 1 1
// Local size: 64 1 1
#ifdef FAULT
#define HALO 0
#else
#define HALO 1
#endif

__attribute__((reqd_work_group_size(64, 1, 1)))
__kernel void run(__global const int *in, __global int *out) {
    __local int tile[64 + HALO];
    int lid = get_local_id(0), gid = get_global_id(0);
    tile[lid + 1] = in[gid + 1];
    if (lid == 0)
        tile[0] = in[gid];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[gid] = tile[lid + 1] - tile[lid];
}
