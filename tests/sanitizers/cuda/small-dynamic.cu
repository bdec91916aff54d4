// Fault: dynamic shared memory is sized in elements, not bytes.
#ifdef FAULT
#define BYTES(count) (count)
#else
#define BYTES(count) ((count) * sizeof(float))
#endif

__global__ void rotate(const float *in, float *out) {
    extern __shared__ float ring[];
    ring[threadIdx.x] = in[threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = ring[(threadIdx.x + 1) % blockDim.x];
}

int main() {
    float *in, *out;
    cudaMalloc(&in, 4096 * sizeof(float));
    cudaMalloc(&out, 4096 * sizeof(float));
    cudaMemset(in, 0, 4096 * sizeof(float));
    rotate<<<1, 256, BYTES(256)>>>(in, out);
    return cudaDeviceSynchronize() != cudaSuccess;
}
