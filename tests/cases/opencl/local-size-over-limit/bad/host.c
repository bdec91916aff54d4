#include <CL/cl.h>

cl_int fill(cl_command_queue queue, cl_kernel kernel) {
    const size_t global = 4096, local = 1024;
    return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL);
}
