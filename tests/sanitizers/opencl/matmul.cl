// Fault: the next tile overwrites the one that is still being read.
// Global size: 16 16 1
// Local size: 8 8 1
#ifdef FAULT
#define SYNC()
#else
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)
#endif
#define TS 8

__kernel void run(__global const int *in, __global int *out) {
    const int row = get_local_id(0), col = get_local_id(1);
    __local int a[TS][TS], b[TS][TS];
    int sum = 0;
    for (int t = 0; t < 16; t += TS) {
        a[col][row] = in[(t + col) * 16 + get_global_id(0)];
        b[col][row] = in[get_global_id(1) * 16 + t + row];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TS; k++)
            sum += a[k][row] * b[col][k];
        SYNC();
    }
    out[get_global_id(1) * 16 + get_global_id(0)] = sum;
}
