// Fault: a record is copied to the device, and its array stays on the host.
struct Row {
    float *cells;
};

__global__ void clear(Row *row) { row->cells[threadIdx.x] = 0.0f; }

int main() {
    Row row, *on_device;
#ifdef FAULT
    row.cells = new float[64];
#else
    cudaMalloc(&row.cells, 64 * sizeof(float));
#endif
    cudaMalloc(&on_device, sizeof(Row));
    cudaMemcpy(on_device, &row, sizeof(Row), cudaMemcpyHostToDevice);
    clear<<<1, 64>>>(on_device);
    cudaDeviceSynchronize();
}
