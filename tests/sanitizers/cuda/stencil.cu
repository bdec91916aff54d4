// Fault: the halo is read before it is loaded.
#ifdef FAULT
#define SYNC()
#else
#define SYNC() __syncthreads()
#endif

constexpr int BLOCK = 128, RADIUS = 3;

__global__ void smooth(const float *in, float *out) {
    __shared__ float window[BLOCK + 2 * RADIUS];
    int g = threadIdx.x + blockIdx.x * blockDim.x + RADIUS;
    int l = threadIdx.x + RADIUS;
    window[l] = in[g];
    if (threadIdx.x < RADIUS) {
        window[l - RADIUS] = in[g - RADIUS];
        window[l + BLOCK] = in[g + BLOCK];
    }
    SYNC();
    float sum = 0.0f;
    for (int offset = -RADIUS; offset <= RADIUS; offset++)
        sum += window[l + offset];
    out[g] = sum;
}

int main() {
    float *in, *out;
    cudaMalloc(&in, 4096 * sizeof(float));
    cudaMalloc(&out, 4096 * sizeof(float));
    cudaMemset(in, 0, 4096 * sizeof(float));
    smooth<<<4, BLOCK>>>(in, out);
    return cudaDeviceSynchronize() != cudaSuccess;
}
