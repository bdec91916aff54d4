// Fault: bins are counted into before they are cleared.
#ifdef FAULT
#define SYNC()
#else
#define SYNC() __syncthreads()
#endif

__global__ void histogram(const float *in, float *out, int n) {
    __shared__ unsigned bins[64];
    for (int b = threadIdx.x; b < 64; b += blockDim.x)
        bins[b] = 0;
    SYNC();
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        atomicAdd(&bins[(static_cast<int>(in[i]) + i) & 63], 1u);
    __syncthreads();
    if (threadIdx.x < 64)
        out[threadIdx.x] = bins[threadIdx.x];
}

int main() {
    float *in, *out;
    cudaMalloc(&in, 4096 * sizeof(float));
    cudaMalloc(&out, 4096 * sizeof(float));
    cudaMemset(in, 0, 4096 * sizeof(float));
    histogram<<<1, 256>>>(in, out, 4096);
    return cudaDeviceSynchronize() != cudaSuccess;
}
