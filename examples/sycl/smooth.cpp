#include <sycl/sycl.hpp>

// Blends each sample with the one before it. Both arrays are in device memory.
sycl::event smooth(sycl::queue &queue, const float *samples, float *smoothed, size_t count)
{
    return queue.parallel_for(sycl::range<1>(count), [=](sycl::id<1> id) {
        const size_t i = id[0];
        const float previous = i > 0 ? samples[i - 1] : samples[0];
        smoothed[i] = 0.9 * samples[i] + 0.1f * previous;
    });
}
