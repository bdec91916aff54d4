// Fault: a barrier under a test of the thread's index.
#ifdef FAULT
#define IN_RANGE (i < n)
#else
#define IN_RANGE (blockIdx.x * blockDim.x < n)
#endif

__global__ void pair_up(const float *in, float *out, int n) {
    __shared__ float tile[64];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    tile[threadIdx.x] = in[i];
    if (IN_RANGE) {
        __syncthreads();
        out[i] = tile[threadIdx.x ^ 1];
    }
    out[i + 1024] = 1.0f;
}

int main() {
    float *in, *out;
    cudaMalloc(&in, 4096 * sizeof(float));
    cudaMalloc(&out, 4096 * sizeof(float));
    cudaMemset(in, 0, 4096 * sizeof(float));
    pair_up<<<2, 64>>>(in, out, 100);
    return cudaDeviceSynchronize() != cudaSuccess;
}
