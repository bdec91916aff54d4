// Fault: the shared array is smaller than the block.
#ifdef FAULT
#define CAPACITY 128
#else
#define CAPACITY 512
#endif

__global__ void pair_sums(const float *in, float *out) {
    __shared__ float cache[CAPACITY];
    cache[threadIdx.x] = in[threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = cache[threadIdx.x] + cache[threadIdx.x / 2];
}

int main() {
    float *in, *out;
    cudaMalloc(&in, 4096 * sizeof(float));
    cudaMalloc(&out, 4096 * sizeof(float));
    cudaMemset(in, 0, 4096 * sizeof(float));
    const int threads = 512;
    pair_sums<<<1, threads>>>(in, out);
    return cudaDeviceSynchronize() != cudaSuccess;
}
