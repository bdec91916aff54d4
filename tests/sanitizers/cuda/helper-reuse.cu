// Fault: a helper's second call overwrites the result of its first.
#ifdef FAULT
#define SYNC()
#else
#define SYNC() __syncthreads()
#endif

__device__ float block_sum(float value, float *scratch) {
    const int t = threadIdx.x;
    scratch[t] = value;
    __syncthreads();
    for (int half = blockDim.x >> 1; half > 0; half >>= 1) {
        if (t < half)
            scratch[t] += scratch[t + half];
        __syncthreads();
    }
    float total = scratch[0];
    SYNC();
    return total;
}

__global__ void variance(const float *in, float *out) {
    __shared__ float scratch[128];
    float x = in[threadIdx.x] + threadIdx.x;
    float mean = block_sum(x, scratch) / 128;
    out[threadIdx.x] = block_sum((x - mean) * (x - mean), scratch);
}

int main() {
    float *in, *out;
    cudaMalloc(&in, 4096 * sizeof(float));
    cudaMalloc(&out, 4096 * sizeof(float));
    cudaMemset(in, 0, 4096 * sizeof(float));
    variance<<<1, 128>>>(in, out);
    return cudaDeviceSynchronize() != cudaSuccess;
}
