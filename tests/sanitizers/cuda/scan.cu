// Fault: a step of an in-place scan overwrites what a neighbour has yet to read.
#ifdef FAULT
#define SYNC()
#else
#define SYNC() __syncthreads()
#endif

__global__ void scan(const float *in, float *out) {
    __shared__ float sums[256];
    unsigned t = threadIdx.x;
    sums[t] = in[t];
    for (unsigned stride = 1; stride < blockDim.x; stride *= 2) {
        __syncthreads();
        float left = t >= stride ? sums[t - stride] : 0.0f;
        SYNC();
        sums[t] += left + 1.0f;
    }
    out[t] = sums[t];
}

int main() {
    float *in, *out;
    cudaMalloc(&in, 4096 * sizeof(float));
    cudaMalloc(&out, 4096 * sizeof(float));
    cudaMemset(in, 0, 4096 * sizeof(float));
    scan<<<1, 256>>>(in, out);
    return cudaDeviceSynchronize() != cudaSuccess;
}
