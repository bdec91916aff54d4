// Fault: a helper allocates into its own copy of the pointer.
__global__ void clear(float *values) { values[threadIdx.x] = 0.0f; }

#ifdef FAULT
void reserve(float *values) { cudaMalloc(&values, 64 * sizeof(float)); }
#else
void reserve(float *&values) { cudaMalloc(&values, 64 * sizeof(float)); }
#endif

int main() {
    float *values = nullptr;
    reserve(values);
    clear<<<1, 64>>>(values);
    cudaDeviceSynchronize();
}
