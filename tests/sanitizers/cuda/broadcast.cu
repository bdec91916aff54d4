// Fault: a value from one thread is read by all, with no barrier.
#ifdef FAULT
#define SYNC()
#else
#define SYNC() __syncthreads()
#endif

__global__ void normalize(const float *in, float *out) {
    __shared__ float scale;
    if (threadIdx.x == 0)
        scale = 1.0f / (in[blockIdx.x] + 1.0f);
    SYNC();
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = in[i] * scale;
}

int main() {
    float *in, *out;
    cudaMalloc(&in, 4096 * sizeof(float));
    cudaMalloc(&out, 4096 * sizeof(float));
    cudaMemset(in, 0, 4096 * sizeof(float));
    normalize<<<2, 128>>>(in, out);
    return cudaDeviceSynchronize() != cudaSuccess;
}
