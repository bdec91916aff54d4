// Fault: a thread waits for its own copy, and reads another's.
#ifdef FAULT
#define SYNC()
#else
#define SYNC() __syncthreads()
#endif

__global__ void reverse(const float *in, float *out) {
    __shared__ float tile[256];
    unsigned to = __cvta_generic_to_shared(tile + threadIdx.x);
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(in + threadIdx.x));
    asm volatile("cp.async.wait_all;" ::: "memory");
    SYNC();
    out[threadIdx.x] = tile[255 - threadIdx.x];
}

int main() {
    float *in, *out;
    cudaMalloc(&in, 4096 * sizeof(float));
    cudaMalloc(&out, 4096 * sizeof(float));
    cudaMemset(in, 0, 4096 * sizeof(float));
    reverse<<<1, 256>>>(in, out);
    return cudaDeviceSynchronize() != cudaSuccess;
}
