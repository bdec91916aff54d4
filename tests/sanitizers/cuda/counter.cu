// Fault: every thread updates one counter with a plain addition.
#ifdef FAULT
#define ADD(total, value) total += value
#else
#define ADD(total, value) atomicAdd(&total, value)
#endif

__global__ void count(const float *in, float *out) {
    __shared__ int hits;
    if (!threadIdx.x)
        hits = 0;
    __syncthreads();
    if (in[threadIdx.x] >= 0.0f)
        ADD(hits, 1);
    __syncthreads();
    if (!threadIdx.x)
        *out = hits;
}

int main() {
    float *in, *out;
    cudaMalloc(&in, 4096 * sizeof(float));
    cudaMalloc(&out, 4096 * sizeof(float));
    cudaMemset(in, 0, 4096 * sizeof(float));
    count<<<1, 128>>>(in, out);
    return cudaDeviceSynchronize() != cudaSuccess;
}
