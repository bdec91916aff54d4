#include "precision.h"

#define RADIUS 4

__kernel void blur_row(__global const pixel_t *image, __global pixel_t *blurred,
                       __constant float *taps, int width)
{
    const int x = get_global_id(0);
    const int row = get_global_id(1) * width;
    if (x >= width)
        return;

    weight_t sum = 0;
    for (int i = -RADIUS; i <= RADIUS; ++i)
        sum += taps[i + RADIUS] * image[row + clamp(x + i, 0, width - 1)];
    blurred[row + x] = sum;
}
