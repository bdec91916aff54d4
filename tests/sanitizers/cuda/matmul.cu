// Fault: the next tile overwrites the one that is still being read.
#ifdef FAULT
#define SYNC()
#else
#define SYNC() __syncthreads()
#endif

template <int TILE> __global__ void multiply(const float *a, const float *b, float *c, int n) {
    __shared__ float as[TILE][TILE], bs[TILE][TILE];
    const int tx = threadIdx.x, ty = threadIdx.y;
    const int row = blockIdx.y * TILE + ty, col = blockIdx.x * TILE + tx;
    float sum = 0.0f;
    for (int m = 0; m < n / TILE; ++m) {
        as[ty][tx] = a[row * n + m * TILE + tx];
        bs[ty][tx] = b[(m * TILE + ty) * n + col];
        __syncthreads();
#pragma unroll
        for (int k = 0; k < TILE; ++k)
            sum += as[ty][k] * bs[k][tx];
        SYNC();
    }
    c[row * n + col] = sum;
}

int main() {
    float *in, *out;
    cudaMalloc(&in, 4096 * sizeof(float));
    cudaMalloc(&out, 4096 * sizeof(float));
    cudaMemset(in, 0, 4096 * sizeof(float));
    multiply<16><<<dim3(4, 4), dim3(16, 16)>>>(in, in, out, 64);
    return cudaDeviceSynchronize() != cudaSuccess;
}
