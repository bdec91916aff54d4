// Fault: the grid is rounded up, and its last threads write past the buffer.
__global__ void twice(const float *in, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
#ifndef FAULT
    if (i < n)
#endif
        out[i] = 2 * in[i];
}

int main() {
    float *in, *out;
    cudaMalloc(&in, 1000 * sizeof(float));
    cudaMalloc(&out, 1000 * sizeof(float));
    cudaMemset(in, 0, 1000 * sizeof(float));
    twice<<<4, 256>>>(in, out, 1000);
    return cudaDeviceSynchronize() != cudaSuccess;
}
