kernel void scale(global float *data, float divisor, uint count)
{
    const size_t i = get_global_id(0);
    if (i < count)
        data[i] = native_divide(data[i], divisor) + native_sqrt(divisor);
}
