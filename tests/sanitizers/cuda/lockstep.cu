// Fault: the last warp of a reduction trusts lock-step execution.
#ifdef FAULT
#define SYNC()
#else
#define SYNC() __syncwarp()
#endif

__device__ void finish(volatile float *partial, unsigned lane) {
    float sum = partial[lane];
    for (int offset = 32; offset > 0; offset /= 2) {
        sum += partial[lane + offset];
        SYNC();
        partial[lane] = sum;
        SYNC();
    }
}

__global__ void reduce(const float *in, float *out) {
    __shared__ float partial[64];
    partial[threadIdx.x] = in[threadIdx.x] + 1.0f;
    __syncthreads();
    if (threadIdx.x < 32)
        finish(partial, threadIdx.x);
    if (threadIdx.x == 0)
        *out = partial[0];
}

int main() {
    float *in, *out;
    cudaMalloc(&in, 4096 * sizeof(float));
    cudaMalloc(&out, 4096 * sizeof(float));
    cudaMemset(in, 0, 4096 * sizeof(float));
    reduce<<<1, 64>>>(in, out);
    return cudaDeviceSynchronize() != cudaSuccess;
}
