#include <cuda_runtime.h>

constexpr int BLOCK = 256;

template <typename Real>
__global__ void sum_of_squares(const Real *values, Real *total, int count)
{
    __shared__ Real partial[BLOCK];
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    partial[threadIdx.x] = i < count ? values[i] * values[i] : 0;
    __syncthreads();

    for (int stride = BLOCK / 2; stride > 0; stride /= 2) {
        if (threadIdx.x < stride) {
            partial[threadIdx.x] += partial[threadIdx.x + stride];
            __syncthreads();
        }
    }
    if (threadIdx.x == 0)
        atomicAdd(total, partial[0]);
}

cudaError_t squared_norm(const double *values, double *total, int count)
{
    sum_of_squares<<<(count + BLOCK - 1) / BLOCK, BLOCK>>>(values, total, count);
    return cudaGetLastError();
}
