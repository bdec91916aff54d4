// Fault: a work-item overwrites an element that its neighbour reads.
// Global size: 128 1 1
// Local size: 64 1 1
__kernel void run(__global int *in, __global int *out) {
    int i = get_global_id(0);
#ifdef FAULT
    in[i] = in[i] + in[i + 1];
#else
    out[i] = in[i] + in[i + 1];
#endif
}
