// Fault: each thread loads four floats at once, and steps by three.
#ifdef FAULT
#define STEP 3
#else
#define STEP 4
#endif

__global__ void gather(const float *values, float4 *out) {
    out[threadIdx.x] = *(const float4 *)(values + STEP * threadIdx.x);
}

int main() {
    float *values;
    float4 *out;
    cudaMalloc(&values, 256 * sizeof(float));
    cudaMalloc(&out, 64 * sizeof(float4));
    cudaMemset(values, 0, 256 * sizeof(float));
    gather<<<1, 64>>>(values, out);
    cudaDeviceSynchronize();
}
