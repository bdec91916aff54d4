// Fault: a double-buffered scan swaps its buffers with no barrier.
// Global size: 128 1 1
// Local size: 64 1 1
#ifdef FAULT
#define SYNC()
#else
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)
#endif

__kernel void run(__global const int *in, __global int *out) {
    __local int buffers[2][64];
    int lid = get_local_id(0), from = 0;
    buffers[0][lid] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int offset = 1; offset < 64; offset <<= 1) {
        int sum = buffers[from][lid];
        if (lid >= offset)
            sum += buffers[from][lid - offset];
        from = 1 - from;
        buffers[from][lid] = sum;
        SYNC();
    }
    out[get_global_id(0)] = buffers[from][lid];
}
