// Fault: all work-items compare with one maximum, and then store it.
// Global size: 128 1 1
// Local size: 64 1 1
__kernel void run(__global const int *in, __global int *out) {
    int value = in[get_global_id(0)];
#ifdef FAULT
    if (value > out[0])
        out[0] = value;
#else
    atomic_max(out, value);
#endif
}
