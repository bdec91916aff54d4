// Fault: a tile that macros address is read before it is whole.
#ifdef FAULT
#define SYNC(group)
#else
#define SYNC(group) group.sync()
#endif

#include <cooperative_groups.h>

#define AT(row, col) tile[(row) * 17 + (col)]

__global__ void transpose(const float *in, float *out) {
    auto block = cooperative_groups::this_thread_block();
    __shared__ float tile[16 * 17];
    AT(threadIdx.y, threadIdx.x) = in[threadIdx.y * 16 + threadIdx.x];
    SYNC(block);
    out[threadIdx.y * 16 + threadIdx.x] = AT(threadIdx.x, threadIdx.y);
}

int main() {
    float *in, *out;
    cudaMalloc(&in, 4096 * sizeof(float));
    cudaMalloc(&out, 4096 * sizeof(float));
    cudaMemset(in, 0, 4096 * sizeof(float));
    dim3 threads(16, 16);
    transpose<<<1, threads>>>(in, out);
    return cudaDeviceSynchronize() != cudaSuccess;
}
