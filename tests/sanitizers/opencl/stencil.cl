// Fault: a helper loads a tile and its halo, which are read at once.
// Global size: 128 1 1
// Local size: 64 1 1
#ifdef FAULT
#define SYNC()
#else
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)
#endif

void load(__local int *tile, __global const int *from) {
    size_t l = get_local_id(0), size = get_local_size(0);
    tile[l + 1] = from[l + 1];
    if (l == 0) {
        tile[0] = from[0];
        tile[size + 1] = from[size + 1];
    }
}

__kernel void run(__global const int *in, __global int *out) {
    __local int tile[66];
    load(tile, in + get_group_id(0) * 64);
    SYNC();
    __local const int *centre = tile + get_local_id(0) + 1;
    out[get_global_id(0)] = centre[-1] + centre[0] + centre[1];
}
