// Fault: a second reduction reuses the storage that the first is still reading.
#include <cub/block/block_reduce.cuh>

#ifdef FAULT
#define SYNC()
#else
#define SYNC() __syncthreads()
#endif

__global__ void two_sums(const float *in, float *out) {
    using Reduce = cub::BlockReduce<float, 256>;
    __shared__ Reduce::TempStorage storage;
    float first = Reduce(storage).Sum(in[threadIdx.x]);
    SYNC();
    float second = Reduce(storage).Sum(in[threadIdx.x + 256]);
    if (threadIdx.x == 0)
        out[0] = first * second;
}

int main() {
    float *in, *out;
    cudaMalloc(&in, 4096 * sizeof(float));
    cudaMalloc(&out, 4096 * sizeof(float));
    cudaMemset(in, 0, 4096 * sizeof(float));
    two_sums<<<1, 256>>>(in, out);
    return cudaDeviceSynchronize() != cudaSuccess;
}
