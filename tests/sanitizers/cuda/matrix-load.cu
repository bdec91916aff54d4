// Fault: `ldmatrix` reads rows that other warps are still writing.
#ifdef FAULT
#define SYNC()
#else
#define SYNC() __syncthreads()
#endif

__global__ void load(const float *in, float *out) {
    __shared__ __align__(16) float tile[256];
    tile[threadIdx.x] = in[threadIdx.x];
    SYNC();
    unsigned row = __cvta_generic_to_shared(tile + threadIdx.x % 8 * 32), part;
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(part) : "r"(row));
    out[threadIdx.x] = part;
}

int main() {
    float *in, *out;
    cudaMalloc(&in, 4096 * sizeof(float));
    cudaMalloc(&out, 4096 * sizeof(float));
    cudaMemset(in, 0, 4096 * sizeof(float));
    load<<<1, 256>>>(in, out);
    return cudaDeviceSynchronize() != cudaSuccess;
}
