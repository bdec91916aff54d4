// Fault: no barrier between a write and another thread's read.
#ifdef FAULT
#define SYNC()
#else
#define SYNC() __syncthreads()
#endif

__global__ void reverse(const float *in, float *out, int n) {
    extern __shared__ float staged[];
    int t = threadIdx.x;
    int mirror = n - t - 1;
    staged[t] = in[t];
    SYNC();
    out[t] = staged[mirror];
}

int main() {
    float *in, *out;
    cudaMalloc(&in, 4096 * sizeof(float));
    cudaMalloc(&out, 4096 * sizeof(float));
    cudaMemset(in, 0, 4096 * sizeof(float));
    reverse<<<1, 128, 128 * sizeof(float)>>>(in, out, 128);
    return cudaDeviceSynchronize() != cudaSuccess;
}
